// Which elements listen for clicks. Only the protocol can see listeners, so C++ reports them.

import { hasAttribute } from "./native";

const HANDLER_ATTRIBUTES: readonly string[] = ["onclick", "ondblclick", "onmousedown", "onmouseup", "onpointerdown"];

const listening = new WeakSet<Element>();

export function noteListeners(elements: Element[]): void {
  for (const element of elements) listening.add(element);
}

export function hasClickListener(element: Element): boolean {
  return listening.has(element);
}

export function isClickHandlerAttribute(name: string): boolean {
  return HANDLER_ATTRIBUTES.includes(name);
}

export function handlesClicks(element: Element): boolean {
  return listening.has(element) || HANDLER_ATTRIBUTES.some((name) => hasAttribute(element, name));
}
