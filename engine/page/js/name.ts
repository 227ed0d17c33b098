// Accessible names, as Chromium computes them.

import { flatChildren } from "./dom";
import { asDisplayed } from "./legibility";
import {
  attributeOf,
  checkVisibility,
  ELEMENT_NODE,
  hasAttribute,
  isHtml,
  nodeTypeOf,
  rootNodeOf,
  selectAll,
  selectFirst,
  TEXT_NODE,
  tagOf,
  textContentOf,
} from "./native";
import { ROLES_NAMED_BY_CONTENT, ROLES_OUTSIDE_NAMES, roleOf } from "./role";
import { isDataTable } from "./tables";
import { shownValue } from "./value";

export const MAX_NAME_CHARS = 500;
const MAX_ELEMENTS_IN_NAME = 300;

const NEVER_IN_NAMES: ReadonlySet<string> = new Set(
  "audio desc defs noscript script style template title video".split(" "),
);
const LABELABLE: ReadonlySet<string> = new Set("button input meter output progress select textarea".split(" "));
const CAPTION_FOR_TAG: ReadonlyMap<string, string> = new Map([
  ["fieldset", ":scope > legend"],
  ["table", ":scope > caption"],
]);
const CSS_STRING_OR_SLASH = /url\("(?:\\.|[^"\\])*"\)|\w+\((?:"(?:\\.|[^"\\])*"|[^")])*\)|"((?:\\.|[^"\\])*)"|\//gs;

/** One name's computation. */
interface Traversal {
  readonly visited: Set<Element>;
  /** Set under `aria-labelledby`, which is not followed twice. */
  readonly isReferenced: boolean;
  /** A hidden element that is referred to gives all of its text. */
  readonly includesHidden: boolean;
  /** False when the start is itself invisible, so that hiding an element does not rename it. */
  readonly heedsVisibility: boolean;
}

export function nameOf(element: Element): string {
  return new Namer().nameOf(element, roleOf(element));
}

export function normalizeSpace(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** Remembers what it looks up, so it must not be kept while the page runs. */
export class Namer {
  private readonly labelsByRoot = new Map<Node, Map<Element, Element[]>>();

  nameOf(element: Element, role: string): string {
    const traversal = startAt(element);
    const name =
      this.authoredName(element, traversal) ||
      (ROLES_NAMED_BY_CONTENT.has(role) && this.contentText(element, getComputedStyle(element), traversal).trim()) ||
      fallbackName(element);
    return finish(name);
  }

  /** The name that the element would have as a button. */
  nameByContent(element: Element): string {
    return this.nameOf(element, "button");
  }

  private authoredName(element: Element, traversal: Traversal): string {
    return (
      (!traversal.isReferenced && this.referencedText(element)) ||
      attributeOf(element, "aria-label")?.trim() ||
      this.nativeName(element, traversal)
    );
  }

  private referencedText(element: Element): string {
    if (!hasAttribute(element, "aria-labelledby")) return "";
    const targets: readonly Element[] = Reflect.get(Element.prototype, "ariaLabelledByElements", element) ?? [];
    const texts = targets.slice(0, 20).map((target) => {
      const includesHidden = !checkVisibility(target, { visibilityProperty: true }) || isAriaHidden(target);
      const traversal: Traversal = {
        visited: new Set(),
        isReferenced: true,
        includesHidden,
        heedsVisibility: !includesHidden,
      };
      if (target !== element) traversal.visited.add(element);
      else if (shownValue(element, "") !== undefined) return this.authoredName(element, traversal);
      return this.textOf(target, traversal, true);
    });
    return texts.join(" ").trim();
  }

  private nativeName(element: Element, traversal: Traversal): string {
    const tag = tagOf(element);
    if (LABELABLE.has(tag)) {
      const labels = this.labelsOf(element).map((label) => this.textOf(label, traversal, true));
      return labels.join(" ").trim() || (tag === "input" ? buttonInputName(element as HTMLInputElement) : "");
    }
    if (tag === "img" || tag === "area") return attributeOf(element, "alt") ?? "";
    if (tag === "option" || tag === "optgroup") return (element as HTMLOptionElement).label ?? "";
    if (tag === "span" || tag === "div") return "";
    const captionSelector = CAPTION_FOR_TAG.get(tag);
    const caption = captionSelector && selectFirst(element, captionSelector);
    if (caption) return this.textOf(caption, traversal, true).trim();
    const title = isHtml(element) ? null : selectFirst(element, ":scope > title");
    return (title && textContentOf(title)) ?? "";
  }

  /** `control.labels` searches the whole tree for each control; this searches it once. */
  private labelsOf(control: Element): Element[] {
    const root = rootNodeOf(control);
    let index = this.labelsByRoot.get(root);
    if (!index) {
      index = new Map();
      for (const label of selectAll(root as ParentNode, "label")) {
        const labelled = (label as HTMLLabelElement).control;
        if (labelled) index.set(labelled, [...(index.get(labelled) ?? []).slice(0, 20), label]);
      }
      this.labelsByRoot.set(root, index);
    }
    return index.get(control) ?? [];
  }

  /** What an element adds to another's name, with spaces around it if it stands apart. */
  private textOf(element: Element, traversal: Traversal, isLabel: boolean): string {
    const tag = tagOf(element);
    const { visited } = traversal;
    if (visited.has(element) || visited.size > MAX_ELEMENTS_IN_NAME || NEVER_IN_NAMES.has(tag)) return "";
    const style = getComputedStyle(element);
    const display = style.display;
    if (!traversal.includesHidden && (display === "none" || isAriaHidden(element))) return "";
    if (tag === "br" || tag === "wbr") return " ";
    visited.add(element);
    const gap = display === "inline" || display === "contents" ? "" : " ";
    if (traversal.heedsVisibility && style.visibility !== "visible") return this.contentText(element, style, traversal);
    const role = roleOf(element);
    const value = role || tag === "input" ? shownValue(element, role) : undefined;
    const isDecoration = tag === "img" && !role;
    const own = value || (!isDecoration && this.authoredName(element, traversal));
    if (own) return ` ${own} `;
    const hasContent =
      value === undefined && (isLabel || traversal.isReferenced || !staysOutOfNames(element, tag, role));
    const content = hasContent ? this.contentText(element, style, traversal) : "";
    const fallback = content.trim() || !(role || isLabel) ? "" : fallbackName(element);
    return fallback ? ` ${fallback} ` : gap + content + gap;
  }

  private contentText(element: Element, style: CSSStyleDeclaration, traversal: Traversal): string {
    if (tagOf(element) === "input") return "";
    const showsText = !traversal.heedsVisibility || style.visibility === "visible";
    let text = showsText ? generatedText(element, "::before") : "";
    for (const child of flatChildren(element)) {
      if (text.length > MAX_NAME_CHARS * 4) break;
      const type = nodeTypeOf(child);
      if (type === ELEMENT_NODE) text += this.textOf(child as Element, traversal, false);
      else if (type === TEXT_NODE && showsText) text += asDisplayed((child as Text).data, style).replace(/\s+/g, " ");
    }
    return showsText ? text + generatedText(element, "::after") : text;
  }
}

function startAt(element: Element): Traversal {
  const heedsVisibility =
    checkVisibility(element, { visibilityProperty: true }) || getComputedStyle(element).visibility === "visible";
  return { visited: new Set([element]), isReferenced: false, includesHidden: false, heedsVisibility };
}

function finish(name: string): string {
  const normal = normalizeSpace(name);
  return normal.length > MAX_NAME_CHARS ? `${normal.slice(0, MAX_NAME_CHARS)}…` : normal;
}

/** Whether the element's content is left out of its ancestors' names. */
export function staysOutOfNames(element: Element, tag: string, role: string): boolean {
  if (tag === "table" && role === "table")
    return hasAttribute(element, "role") || isDataTable(element as HTMLTableElement);
  return tag === "header" || ROLES_OUTSIDE_NAMES.has(role);
}

export function isAriaHidden(element: Element): boolean {
  return attributeOf(element, "aria-hidden") === "true";
}

function buttonInputName(input: HTMLInputElement): string {
  const value = attributeOf(input, "value");
  switch (input.type) {
    case "button":
      return value ?? "";
    case "submit":
      return value ?? "Submit";
    case "reset":
      return value ?? "Reset";
    case "image":
      return input.alt || value || input.title || "Submit";
    case "file":
      return input.multiple ? "Choose Files" : "Choose File";
    default:
      return "";
  }
}

function fallbackName(element: Element): string {
  return (
    attributeOf(element, "title")?.trim() ||
    attributeOf(element, "placeholder") ||
    attributeOf(element, "aria-placeholder") ||
    ""
  );
}

/** The strings in a pseudo-element's `content`, or its alternative text after a slash. */
function generatedText(element: Element, pseudo: string): string {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (content === "open-quote") return "“";
  if (content === "close-quote") return "”";
  if (!content.includes('"') || style.display === "none") return "";
  let text = "";
  let standsApart = style.display !== "inline";
  for (const [token, quoted] of content.matchAll(CSS_STRING_OR_SLASH)) {
    if (token === "/") [text, standsApart] = ["", true];
    else if (quoted)
      text += quoted.replace(/\\([\da-f]{1,2}) |\\(.)/gs, (_, control, literal) => (control ? " " : literal));
  }
  return standsApart && text ? ` ${text} ` : asDisplayed(text, style);
}
