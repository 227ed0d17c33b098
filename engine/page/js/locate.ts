// Finds the elements that a selector or a `find` query names.
import { nameOf, roleOf } from "./aria";
import { Refusal } from "./bridge";
import { documentRoot, matchCss } from "./content";
import { describe } from "./describe";
import { flatChildren, isVisible } from "./dom";
import { Namer, normalizeSpace } from "./name";
import { attributeOf, ELEMENT_NODE, isConnected, matches, nodeTypeOf, TEXT_NODE } from "./native";
import { queryAll } from "./query";
import { elementOf } from "./refs";
import { considerAsHost } from "./shadow_roots";

export interface Locator {
  by: "css" | "xpath" | "ref" | "text" | "role" | "label" | "placeholder" | "alt" | "title" | "testid";
  query: string;
  name?: string;
  exact?: boolean;
  index?: number;
  /** How messages name it. */
  shown: string;
}

const SETS_TEXT_APART = "br, div, p, li, td, th, dt, dd, h1, h2, h3, h4, h5, h6";
const NEVER_TEXT = "script, style, noscript, template, head";
const BUTTON_INPUTS = "input[type=button], input[type=submit], input[type=reset]";
const LABELLED = "input, select, textarea, button, meter, output, progress, [aria-label], [aria-labelledby]";

/** Whole matches win over partial ones, and shown ones over hidden ones. */
function bestMatches(
  candidates: Element[],
  textOf: (element: Element) => string,
  query: string,
  exact = false,
): Element[] {
  const fold = (text: string): string => (exact ? normalizeSpace(text) : normalizeSpace(text).toLowerCase());
  const wanted = fold(query);
  const texts = new Map(candidates.map((element) => [element, fold(textOf(element))]));
  const whole = candidates.filter((element) => texts.get(element) === wanted);
  if (exact || whole.some(isVisible)) return whole;
  return candidates.filter((element) => texts.get(element)?.includes(wanted));
}

/** The innermost elements whose text holds the query, with that text. */
function elementsWithText(query: string): Map<Element, string> {
  const wanted = normalizeSpace(query).toLowerCase();
  const found = new Map<Element, string>();
  // Null stands for text that has already matched further in.
  const visit = (element: Element): string | null => {
    if (matches(element, NEVER_TEXT)) return "";
    let text = matches(element, BUTTON_INPUTS) ? (element as HTMLInputElement).value : "";
    let matchedInside = false;
    for (const child of flatChildren(element)) {
      const type = nodeTypeOf(child);
      const part = type === TEXT_NODE ? (child as Text).data : type === ELEMENT_NODE ? visit(child as Element) : "";
      matchedInside ||= part === null;
      text += part ?? "\0";
    }
    if (!text.replace(/\s+/g, " ").toLowerCase().includes(wanted)) {
      if (matchedInside) return null;
      return matches(element, "[hidden]") ? "" : matches(element, SETS_TEXT_APART) ? ` ${text} ` : text;
    }
    found.set(element, text);
    return null;
  };
  const root = documentRoot();
  if (root) visit(root);
  return found;
}

function byXpath(path: string): Element[] {
  try {
    const result = new XPathEvaluator().evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
    return [...new Set(nodes.map((node) => (node instanceof Element ? node : node?.parentElement)))].filter((e) => !!e);
  } catch {
    throw new Refusal("bad_selector", `${JSON.stringify(path)} is not an XPath that gives elements`, true);
  }
}

function byRole({ query, name, exact }: Locator): Element[] {
  const role = query.toLowerCase().replace(/^image$/, "img");
  const namer = new Namer();
  const withRole = queryAll(document, "*").filter((element) => roleOf(element) === role);
  return name ? bestMatches(withRole, (element) => namer.nameOf(element, role), name, exact) : withRole;
}

function byKind(locator: Locator): Element[] {
  const { by, query, exact } = locator;
  switch (by) {
    case "css":
      return matchCss(document, query);
    case "xpath":
      return byXpath(query);
    case "ref": {
      const element = elementOf(Number(query));
      if (element) return [element];
      throw new Refusal("stale_ref", `${locator.shown} has changed or gone since the snapshot; take a new one`);
    }
    case "text": {
      const texts = elementsWithText(query);
      return bestMatches([...texts.keys()], (element) => texts.get(element) ?? "", query, exact);
    }
    case "role":
      return byRole(locator);
    case "label":
      return bestMatches(queryAll(document, LABELLED), nameOf, query, exact);
    case "testid":
      return queryAll(document, "[data-testid]").filter((element) => attributeOf(element, "data-testid") === query);
    default:
      return bestMatches(queryAll(document, `[${by}]`), (element) => attributeOf(element, by) ?? "", query, exact);
  }
}

export function locateAll(locator: Locator): Element[] {
  const found = byKind(locator);
  // The match may be inside a closed shadow root, which C++ opens if it is told where to look.
  if (found.length === 0) {
    for (const element of queryAll(document, ":defined")) {
      if (element.localName.includes?.("-")) considerAsHost(element, element.localName);
    }
  }
  if (locator.index === undefined) return found;
  const chosen = found.at(locator.index);
  return chosen ? [chosen] : [];
}

function notFound(locator: Locator): Refusal {
  return new Refusal("not_found", `nothing matches ${locator.shown}; take a snapshot to see what is there`);
}

/** For reading: the first match that is shown, or else the first. */
export function locateFirst(locator: Locator): Element {
  const found = locateAll(locator);
  const first = found.length > 1 ? (found.find(isVisible) ?? found[0]) : found[0];
  if (!first) throw notFound(locator);
  return first;
}

/** For acting: the only match that is shown, since a guess between several could be the wrong one. */
export function locateOne(locator: Locator): Element {
  const found = locateAll(locator).filter(isConnected);
  const shown = found.length > 1 ? found.filter(isVisible) : found;
  if (shown.length > 1) {
    const examples = shown.slice(0, 3).map(describe).join(", ");
    const advice = "use a ref from a snapshot, a narrower selector, or find with an index";
    throw new Refusal("ambiguous", `${shown.length} elements match ${locator.shown}, such as ${examples}; ${advice}`);
  }
  const only = shown[0] ?? found[0];
  if (!only) throw notFound(locator);
  return only;
}
