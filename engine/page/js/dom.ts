// The flat tree, which is the tree that is drawn, and what is visible in it.

import {
  activeElementOf,
  boxOf,
  checkVisibility,
  ELEMENT_NODE,
  FRAGMENT_NODE,
  firstChildOf,
  nextSiblingOf,
  nodeTypeOf,
  parentNodeOf,
  TEXT_NODE,
  tagOf,
} from "./native";
import { closedRootOf, shadowRootOf } from "./shadow_roots";

export { noteClosedRoots, shadowRootOf, takePossibleClosedHosts } from "./shadow_roots";

/** The parent element, or the host for a child of a shadow root. Slots play no part. */
export function parentOrHost(node: Node): Element | null {
  const parent = parentNodeOf(node);
  if (!parent) return null;
  const type = nodeTypeOf(parent);
  if (type === ELEMENT_NODE) return parent as Element;
  return type === FRAGMENT_NODE ? ((parent as ShadowRoot).host ?? null) : null;
}

/** Null at the top, and for a host's child that no slot takes. */
export function flatParent(node: Node): Element | null {
  const parent = parentOrHost(node);
  if (!parent || parent !== parentNodeOf(node) || !shadowRootOf(parent)) return parent;
  const closedRoot = closedRootOf(parent);
  if (closedRoot) return [...closedRoot.querySelectorAll("slot")].find((slot) => slotted(slot)?.includes(node)) ?? null;
  return Reflect.get(nodeTypeOf(node) === ELEMENT_NODE ? Element.prototype : Text.prototype, "assignedSlot", node);
}

/** The nodes that a slot shows in place of its own children, if any. */
export function slotted(slot: Element): Node[] | null {
  const nodes = (slot as Partial<HTMLSlotElement>).assignedNodes?.();
  return nodes?.length ? nodes : null;
}

export function flatChildren(element: Element): Node[] {
  const assigned = tagOf(element) === "slot" ? slotted(element) : null;
  if (assigned) return assigned;
  const children: Node[] = [];
  for (let child = firstChildOf(shadowRootOf(element) ?? element); child; child = nextSiblingOf(child)) {
    children.push(child);
  }
  return children;
}

/** Whether the element takes up room on the page. A transparent one counts, since it still takes clicks. */
export function isVisible(element: Element): boolean {
  const pending: Element[] = [element];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (checkVisibility(next, { visibilityProperty: true })) {
      const box = boxOf(next);
      // The box of a straight SVG line leaves out its stroke.
      if (hasArea(box) || (box.width + box.height > 0 && next instanceof SVGElement && tagOf(next) !== "svg"))
        return true;
      continue;
    }
    const style = getComputedStyle(next);
    if (style.display !== "contents") continue;
    for (const child of flatChildren(next)) {
      const type = nodeTypeOf(child);
      if (type === ELEMENT_NODE) pending.push(child as Element);
      else if (type === TEXT_NODE && style.visibility === "visible" && hasArea(textBoxOf(child))) return true;
    }
  }
  return false;
}

export function hasArea(box: DOMRect): boolean {
  return box.width > 0 && box.height > 0;
}

let measuringRange: Range | undefined;

export function textBoxOf(text: Node): DOMRect {
  // One range serves every call, because each live range slows all later changes to the document.
  measuringRange ??= new Range();
  measuringRange.selectNodeContents(text);
  return measuringRange.getBoundingClientRect();
}

/** Whether `node` is `ancestor` or lies under it in the flat tree. */
export function isWithin(node: Node, ancestor: Element): boolean {
  for (let step: Node | null = node; step; step = flatParent(step)) if (step === ancestor) return true;
  return false;
}

/** The element that has the focus, inside whichever shadow roots hold it. */
export function focusedElement(): Element | null {
  let focused: Element | null = activeElementOf(document);
  for (let inner = focused; inner; inner = shadowRootOf(inner)?.activeElement ?? null) focused = inner;
  return focused;
}
