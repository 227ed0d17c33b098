// A walk over the rendered part of the flat tree. It keeps its own stack, since pages nest deeper than calls can.

import { flatParent, slotted } from "./dom";
import {
  checkVisibility,
  ELEMENT_NODE,
  firstChildOf,
  hasAttribute,
  nextSiblingOf,
  nodeTypeOf,
  parentElementOf,
  selectFirst,
  TEXT_NODE,
  tagOf,
} from "./native";
import { considerAsHost, noteUnslottedChildOf, shadowRootOf } from "./shadow_roots";

/** An element that is drawn, or that has `display: contents`. */
export interface Rendered {
  readonly element: Element;
  readonly tag: string;
  readonly style: CSSStyleDeclaration;
  readonly display: string;
}

/** `State` is what the visitor keeps for an element while the walk is inside it. */
export interface Visitor<State> {
  /** Returns null to skip the element's content, and `leave` with it. */
  enter(node: Rendered, parent: State): State | null;
  text(text: Text, parent: State): void;
  leave(state: State): void;
  isDone(): boolean;
}

interface Level<State> {
  readonly state: State;
  readonly tag: string;
  next: Node | null;
  /** Children that are not siblings of each other, last first. */
  readonly listed: Node[] | null;
}

/** Their children are fallback content, data or definitions. */
const CONTENT_NOT_DRAWN: ReadonlySet<string> = new Set(
  "audio clipPath defs iframe img input marker mask meter pattern progress select symbol textarea video".split(" "),
);

/** One of these inside another has a box unless its `display` says otherwise, which saves asking the browser. */
const ORDINARY_TAGS: ReadonlySet<string> = new Set(
  "a b body code dd div dl dt em h1 h2 h3 h4 i li ol p pre section span strong sup td th tr ul".split(" "),
);

export function walkRendered<State>(root: Element, outer: State, visitor: Visitor<State>): void {
  if (!isInRenderedPlace(root)) return;
  const levels: Level<State>[] = [];
  let level: Level<State> = { state: outer, tag: "", next: null, listed: [root] };
  for (;;) {
    const child = visitor.isDone() ? null : takeChild(level);
    if (!child) {
      const above = levels.pop();
      if (!above) return;
      visitor.leave(level.state);
      level = above;
      continue;
    }
    const type = nodeTypeOf(child);
    if (type === TEXT_NODE) visitor.text(child as Text, level.state);
    const node = type === ELEMENT_NODE ? rendered(child as Element, level.tag) : null;
    if (!node) continue;
    const state = visitor.enter(node, level.state);
    if (state === null) continue;
    levels.push(level);
    level = levelInside(node, state);
  }
}

export function isInline(display: string): boolean {
  return display.startsWith("inline") || display === "contents" || display.startsWith("ruby") || display === "math";
}

/** An element with no box of its own is only as rendered as its nearest ancestor that should have one. */
function isInRenderedPlace(root: Element): boolean {
  let element: Element | null = root;
  while (element && getComputedStyle(element).display === "contents") element = flatParent(element);
  return element !== null && checkVisibility(element);
}

function rendered(element: Element, parentTag: string): Rendered | null {
  const style = getComputedStyle(element);
  const display = style.display;
  if (display === "none") return null;
  if (display === "") {
    noteUnslottedChildOf(parentElementOf(element));
    return null;
  }
  const tag = tagOf(element);
  const needsCheck = display !== "contents" && !(ORDINARY_TAGS.has(tag) && ORDINARY_TAGS.has(parentTag));
  return needsCheck && !checkVisibility(element) ? null : { element, tag, style, display };
}

function takeChild<State>(level: Level<State>): Node | null {
  if (level.listed) return level.listed.pop() ?? null;
  const child = level.next;
  if (child) level.next = nextSiblingOf(child);
  return child;
}

function levelInside<State>({ element, tag, style, display }: Rendered, state: State): Level<State> {
  if (
    CONTENT_NOT_DRAWN.has(tag) ||
    tag === "canvas" ||
    (display !== "inline" && style.contentVisibility === "hidden")
  ) {
    return { state, tag, next: null, listed: null };
  }
  if (tag === "details" && !hasAttribute(element, "open")) {
    if (getComputedStyle(element, "::details-content").contentVisibility === "hidden") {
      const summary = selectFirst(element, ":scope > summary");
      return { state, tag, next: null, listed: summary && [summary] };
    }
  }
  const assigned = tag === "slot" ? slotted(element) : null;
  if (assigned) return { state, tag, next: null, listed: assigned.reverse() };
  const root = shadowRootOf(element);
  if (!root) considerAsHost(element, tag);
  return { state, tag, next: firstChildOf(root ?? element), listed: null };
}
