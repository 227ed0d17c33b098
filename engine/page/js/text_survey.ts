// Finds the subtrees for which the native, and much faster, `innerText` is what a person sees.

import { isFrame } from "./legibility";
import {
  attributeOf,
  firstChildOf,
  firstElementOf,
  hasAttribute,
  nextElementOf,
  nodeTypeOf,
  parentElementOf,
  previousElementOf,
  TEXT_NODE,
  tagOf,
} from "./native";
import { considerAsHost, noteUnslottedChildOf, shadowRootOf } from "./shadow_roots";
import { cellValue } from "./tables";

const LEAST_CHARS_PER_ELEMENT = 4;

type Finding = "plain" | "not rendered" | "special";

export class TextSurvey {
  private readonly verdicts = new Map<Element, boolean>();
  private readonly plainInlineClasses = new Set<string>();

  /** A subtree that seems to have more than `maxChars` is refused, so that the caller takes it in parts and can stop early. */
  constructor(private readonly maxChars: number) {}

  suitsInnerText(root: Element): boolean {
    const known = this.verdicts.get(root);
    if (known !== undefined) return known;
    let element: Element | null = root;
    for (let chars = 0; element; ) {
      const finding: Finding = chars > this.maxChars ? "special" : this.examine(element);
      if (finding === "special") {
        this.recordPathTo(element, root);
        return false;
      }
      if (finding === "plain") chars += LEAST_CHARS_PER_ELEMENT + leadingChars(element);
      element = (finding === "plain" ? firstElementOf(element) : null) ?? following(element, root);
    }
    return true;
  }

  private examine(element: Element): Finding {
    const tag = tagOf(element);
    if (tag === "slot" || isFrame(tag) || shadowRootOf(element)) return "special";
    const finding = this.examineStyle(element);
    if (finding !== "plain") return finding;
    considerAsHost(element, tag);
    return cellValue(element, tag) ? "special" : "plain";
  }

  /**
   * Reading a style is the costly step, so one inline element stands for the others of its class. The worst that can
   * follow is that some unreadable text is kept, since only blocks can have their content skipped.
   */
  private examineStyle(element: Element): Finding {
    const classes = hasAttribute(element, "style") ? null : attributeOf(element, "class");
    if (classes && this.plainInlineClasses.has(classes)) return "plain";
    const style = getComputedStyle(element);
    const display = style.display;
    if (display === "") noteUnslottedChildOf(parentElementOf(element));
    if (display === "" || display === "none") return "not rendered";
    if (style.fontSize === "0px" || style.opacity === "0") return "special";
    if (display !== "inline") return style.contentVisibility === "auto" ? "special" : "plain";
    if (classes) this.plainInlineClasses.add(classes);
    return "plain";
  }

  /** Keeps what the search learned on its way, so that no element is examined over and over. */
  private recordPathTo(special: Element, root: Element): void {
    for (let step: Element | null = special; step && step !== root; step = parentElementOf(step)) {
      this.verdicts.set(step, false);
      for (let passed = previousElementOf(step); passed; passed = previousElementOf(passed)) {
        this.verdicts.set(passed, true);
      }
    }
  }
}

function leadingChars(element: Element): number {
  const first = firstChildOf(element);
  return first && nodeTypeOf(first) === TEXT_NODE ? (first as Text).length : 0;
}

function following(element: Element, root: Element): Element | null {
  for (let step: Element | null = element; step && step !== root; step = parentElementOf(step)) {
    const sibling = nextElementOf(step);
    if (sibling) return sibling;
  }
  return null;
}
