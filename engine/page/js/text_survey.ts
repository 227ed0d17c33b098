// Finds the subtrees for which the native, and much faster, `innerText` is what a person sees.

import { isFrame } from "./legibility";
import {
  attributeOf,
  checkVisibility,
  firstElementOf,
  hasAttribute,
  nextElementOf,
  parentElementOf,
  previousElementOf,
  tagOf,
} from "./native";
import { considerAsHost, noteUnslottedChildOf, shadowRootOf } from "./shadow_roots";

type Finding = "plain" | "not rendered" | "special";

const FULLY_DRAWN: CheckVisibilityOptions = { opacityProperty: true, contentVisibilityAuto: true };

export class TextSurvey {
  private readonly verdicts = new Map<Element, boolean>();
  private readonly plainLooks = new Set<string>();

  /** A subtree of more than `maxElements` is refused, so that the caller takes it in parts and can stop early. */
  constructor(private readonly maxElements: number) {}

  suitsInnerText(root: Element): boolean {
    const known = this.verdicts.get(root);
    if (known !== undefined) return known;
    let element: Element | null = root;
    for (let count = 0; element; count++) {
      const finding: Finding = count > this.maxElements ? "special" : this.examine(element);
      if (finding === "special") {
        this.recordPathTo(element, root);
        return false;
      }
      element = (finding === "plain" ? firstElementOf(element) : null) ?? following(element, root);
    }
    return true;
  }

  private examine(element: Element): Finding {
    const tag = tagOf(element);
    if (!checkVisibility(element, FULLY_DRAWN)) {
      if (checkVisibility(element)) return "special";
      const display = getComputedStyle(element).display;
      if (display === "") noteUnslottedChildOf(parentElementOf(element));
      if (display !== "contents") return "not rendered";
    }
    if (tag === "slot" || isFrame(tag) || shadowRootOf(element) || !this.hasPlainStyle(element, tag)) return "special";
    considerAsHost(element, tag);
    return "plain";
  }

  /** Reading a style is the costly step, so one element stands for all that have only its class or tag. */
  private hasPlainStyle(element: Element, tag: string): boolean {
    const isUnique = hasAttribute(element, "style") || hasAttribute(element, "id");
    const look = attributeOf(element, "class") || tag;
    if (!isUnique && this.plainLooks.has(look)) return true;
    const style = getComputedStyle(element);
    if (style.fontSize === "0px" || style.contentVisibility === "auto") return false;
    if (!isUnique) this.plainLooks.add(look);
    return true;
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

function following(element: Element, root: Element): Element | null {
  for (let step: Element | null = element; step && step !== root; step = parentElementOf(step)) {
    const sibling = nextElementOf(step);
    if (sibling) return sibling;
  }
  return null;
}
