// CSS selectors that reach into shadow roots.

import { parentOrHost, shadowRootOf, slotted } from "./dom";
import {
  ELEMENT_NODE,
  firstElementOf,
  matches,
  nextElementOf,
  nodeTypeOf,
  previousElementOf,
  selectAll,
  tagOf,
} from "./native";

/** One compound selector, and how it relates to the one on its left. */
interface Step {
  readonly compound: string;
  readonly combinator: string;
  readonly left: Step | null;
  /** Whether an element, or one further along the combinator, matches `left`. Keeps matching linear. */
  readonly reaches: Map<Element, boolean>;
}

const TOKEN = /\\[\da-f]{1,6}\s?|\\.|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\/\*.*?\*\/|./gis;

/** Matches in page order. Descendant and child combinators cross from a host into its shadow root. */
export function queryAll(root: ParentNode, css: string): Element[] {
  const found = new Set<Element>(selectAll(root, css));
  const shadowRoots = shadowRootsUnder(root);
  if (shadowRoots.length === 0) return [...found];
  for (const last of parseSelectorList(css)) {
    for (const shadowRoot of shadowRoots) {
      for (const element of shadowRoot.querySelectorAll(last.compound)) {
        if (matchesLeftOf(last, element, root)) found.add(element);
      }
    }
  }
  return found.size > 1 ? inPageOrder(root, found) : [...found];
}

function shadowRootsUnder(root: ParentNode): ShadowRoot[] {
  const own = nodeTypeOf(root) === ELEMENT_NODE ? shadowRootOf(root as Element) : null;
  const scopes: ParentNode[] = own ? [root, own] : [root];
  for (const scope of scopes) {
    const walker = Document.prototype.createTreeWalker.call(document, scope, NodeFilter.SHOW_ELEMENT);
    for (let element = walker.nextNode(); element; element = walker.nextNode()) {
      const shadowRoot = shadowRootOf(element as Element);
      if (shadowRoot) scopes.push(shadowRoot);
    }
  }
  return scopes.slice(1) as ShadowRoot[];
}

/** The last step of each selector in a list that the browser has already accepted. */
function parseSelectorList(css: string): Step[] {
  const selectors: Step[] = [];
  let left: Step | null = null;
  let compound = "";
  let combinator = " ";
  let nesting = 0;
  const endCompound = (): void => {
    if (!compound) return;
    left = { compound, combinator, left, reaches: new Map() };
    compound = "";
    combinator = " ";
  };
  const endSelector = (): void => {
    endCompound();
    if (left) selectors.push(left);
    left = null;
  };
  for (const [token] of css.matchAll(TOKEN)) {
    if (token === "(" || token === "[") nesting++;
    if (token === ")" || token === "]") nesting--;
    if (token.startsWith("/*")) continue;
    if (nesting > 0 || !/^[ \t\r\n\f>+~,]$/.test(token)) compound += token;
    else if (token === ",") endSelector();
    else {
      endCompound();
      if (token.trim()) combinator = token;
    }
  }
  endSelector();
  return selectors;
}

function matchesLeftOf({ left, combinator, reaches }: Step, element: Element, root: ParentNode): boolean {
  if (!left) return true;
  const advance = combinator === " " || combinator === ">" ? parentOrHost : previousElementOf;
  const isAdjacent = combinator === ">" || combinator === "+";
  const passed: Element[] = [];
  let result: boolean | undefined;
  for (let other = advance(element); other; other = isAdjacent ? null : advance(other)) {
    result = reaches.get(other);
    if (result !== undefined) break;
    passed.push(other);
    const fits = left.compound === ":scope" ? other === root : matches(other, left.compound);
    result = fits && matchesLeftOf(left, other, root);
    if (result) break;
  }
  for (const other of passed) reaches.set(other, result ?? false);
  return result ?? false;
}

/** Flat-tree order, with a host's unslotted children after its shadow content. */
function inPageOrder(root: ParentNode, wanted: ReadonlySet<Element>): Element[] {
  const ordered: Element[] = [];
  const seen = new Set<Node>();
  const pending: ParentNode[] = [root];
  for (let node = pending.pop(); node && ordered.length < wanted.size; node = pending.pop()) {
    if (seen.has(node)) continue;
    seen.add(node);
    const element = nodeTypeOf(node) === ELEMENT_NODE ? (node as Element) : null;
    if (element && wanted.has(element)) ordered.push(element);
    const shadowRoot = element && shadowRootOf(element);
    const assigned = (element && tagOf(element) === "slot" && slotted(element)) || [];
    const children = shadowRoot ? [shadowRoot] : assigned.filter((child) => nodeTypeOf(child) === ELEMENT_NODE);
    let child: Element | null = element ? firstElementOf(element) : node.firstElementChild;
    for (; child; child = nextElementOf(child)) children.push(child);
    for (const next of children.reverse()) pending.push(next as ParentNode);
  }
  return ordered;
}
