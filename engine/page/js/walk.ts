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
  next: Node | null;
  /** Children that are not siblings of each other, last first. */
  readonly listed: Node[] | null;
}

/** Their children are fallback content, data or definitions. */
const CONTENT_NOT_DRAWN: ReadonlySet<string> = new Set(
  "audio clipPath defs iframe img input marker mask meter pattern progress select symbol textarea video".split(" "),
);

export function walkRendered<State>(root: Element, outer: State, visitor: Visitor<State>): void {
  if (!isInRenderedPlace(root)) return;
  const levels: Level<State>[] = [];
  let level: Level<State> = { state: outer, next: null, listed: [root] };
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
    const node = type === ELEMENT_NODE ? rendered(child as Element) : null;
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

function rendered(element: Element): Rendered | null {
  const style = getComputedStyle(element);
  const display = style.display;
  if (display === "none") return null;
  if (display === "") noteUnslottedChildOf(parentElementOf(element));
  if (display !== "contents" && !checkVisibility(element)) return null;
  return { element, tag: tagOf(element), style, display };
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
    return { state, next: null, listed: null };
  }
  if (tag === "details" && !hasAttribute(element, "open")) {
    if (getComputedStyle(element, "::details-content").contentVisibility === "hidden") {
      const summary = selectFirst(element, ":scope > summary");
      return { state, next: null, listed: summary && [summary] };
    }
  }
  const assigned = tag === "slot" ? slotted(element) : null;
  if (assigned) return { state, next: null, listed: assigned.reverse() };
  const root = shadowRootOf(element);
  if (!root) considerAsHost(element, tag);
  return { state, next: firstChildOf(root ?? element), listed: null };
}
