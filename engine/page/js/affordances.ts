// What a person can do with an element, beyond what its role says.

import { hasClickListener, isClickHandlerAttribute } from "./listeners";
import { isAriaHidden } from "./name";
import { attributeOf, checkVisibility, closest } from "./native";
import type { Rendered } from "./walk";

/**
 * Why an element seems to take clicks. A `listener` or a `tabindex` is weak evidence, as containers have them too,
 * to handle their descendants' events or to manage the focus.
 */
export type ClickEvidence = "handler" | "listener" | "cursor" | "tabindex" | "label" | null;

export function clickEvidence(node: Rendered, attributes: readonly string[], gainsPointer: boolean): ClickEvidence {
  const { element, tag } = node;
  if (tag === "body" || tag === "html") return null;
  if (tag === "label") {
    const control = (element as HTMLLabelElement).control;
    // A label stands in for a control that is not drawn. A lone one in a list item is usually edited in place.
    if (control) return isExposed(control) ? null : "label";
    if (closest(element, "li, [role=listitem]")) return "label";
  }
  if (attributes.some(isClickHandlerAttribute)) return "handler";
  if (gainsPointer) return "cursor";
  if (hasClickListener(element)) return "listener";
  return attributes.includes("tabindex") && Number(attributeOf(element, "tabindex")) >= 0 ? "tabindex" : null;
}

export function invitesPointer(cursor: string): boolean {
  return cursor === "pointer" || cursor === "grab" || cursor === "move";
}

/** The page's own scrolling does not count. */
export function isScrollPane({ element, tag, style, display }: Rendered): boolean {
  if (display === "inline" || tag === "html" || tag === "textarea" || tag === "select") return false;
  if (!/auto|scroll/.test(style.overflow)) return false;
  if (tag === "body" && getComputedStyle(document.documentElement).overflow === "visible") return false;
  const size = (name: keyof Element): number => Reflect.get(Element.prototype, name, element) as number;
  return (
    (style.overflowY !== "hidden" && size("scrollHeight") > size("clientHeight") + 1) ||
    (style.overflowX !== "hidden" && size("scrollWidth") > size("clientWidth") + 1)
  );
}

/** Whether a control gets a row of its own. One that is transparent or has no size does. */
export function isExposed(control: Element): boolean {
  return checkVisibility(control, { visibilityProperty: true }) && !isAriaHidden(control);
}
