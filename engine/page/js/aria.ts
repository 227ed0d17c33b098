// What an element is, and what state it is in, as assistive technology is told.

import { flatParent } from "./dom";
import { holdsSecret } from "./legibility";
import { attributeOf, matches, tagOf } from "./native";
import { CELL_ROLES, CONTROL_ROLES, roleOf } from "./role";

export { nameOf } from "./name";
export { roleOf } from "./role";

const ALWAYS_CHECKABLE: ReadonlySet<string> = new Set(
  "checkbox menuitemcheckbox menuitemradio radio switch".split(" "),
);

export function isDisabled(element: Element): boolean {
  if (matches(element, ":disabled")) return true;
  for (let step: Element | null = element; step; step = flatParent(step)) {
    const declared = attributeOf(step, "aria-disabled");
    if (declared === "true" || declared === "false") return declared === "true";
  }
  return false;
}

/** Undefined for an element that cannot be checked. */
export function checkedState(element: Element): boolean | "mixed" | undefined {
  if (tagOf(element) === "input") {
    const { type, checked, indeterminate } = element as HTMLInputElement;
    if (type === "checkbox") return indeterminate ? "mixed" : checked;
    if (type === "radio") return checked;
  }
  const declared = attributeOf(element, "aria-checked");
  if (declared) return declared === "mixed" ? "mixed" : declared === "true";
  return attributeOf(element, "role") && ALWAYS_CHECKABLE.has(roleOf(element)) ? false : undefined;
}

/** The states worth showing. `attributes` lists the element's, and `isInDisabled` is what its ancestors declare. */
export function statesOf(
  element: Element,
  role: string,
  attributes: readonly string[],
  isInDisabled: boolean,
): string[] {
  const tag = tagOf(element);
  const states: string[] = [];
  const aria = (name: string): string | null => (attributes.includes(name) ? attributeOf(element, name) : null);
  if (role === "heading") states.push(`level=${Number(aria("aria-level")) || Number(tag[1]) || 2}`);
  const isControl = CONTROL_ROLES.has(role);
  const checked = tag === "input" || aria("aria-checked") ? checkedState(element) : undefined;
  if (checked) states.push(checked === "mixed" ? "checked=mixed" : "checked");
  const pressed = aria("aria-pressed");
  if (pressed === "true" || pressed === "mixed") states.push(pressed === "true" ? "pressed" : "pressed=mixed");
  const mayBeDisabled = aria("aria-disabled") || (isControl && (isInDisabled || tag !== "a"));
  if (mayBeDisabled && !CELL_ROLES.has(role) && isDisabled(element)) states.push("disabled");
  if (isControl && (attributes.includes("required") || aria("aria-required") === "true")) states.push("required");
  if (isControl && (attributes.includes("readonly") || aria("aria-readonly") === "true")) states.push("readonly");
  if (aria("aria-invalid") === "true") states.push("invalid");
  const expanded = tag === "summary" ? String(matches(element, "[open] > *")) : aria("aria-expanded");
  if (expanded === "true" || expanded === "false") states.push(`expanded=${expanded}`);
  const isSelected = tag === "option" ? (element as HTMLOptionElement).selected : aria("aria-selected") === "true";
  if (isSelected) states.push("selected");
  if ((aria("aria-current") || "false") !== "false") states.push("current");
  if (tag === "input") states.push(...inputStates(element as HTMLInputElement));
  return states;
}

/** Some types take input in a way that their role does not tell. */
function inputStates(input: HTMLInputElement): string[] {
  if (holdsSecret(input)) return input.value ? ["type=password", "filled"] : ["type=password"];
  return /^(?:color|date|datetime-local|file|month|time|week)$/.test(input.type) ? [`type=${input.type}`] : [];
}
