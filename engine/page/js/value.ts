// What a control holds now.

import { holdsSecret } from "./legibility";
import { attributeOf, tagOf } from "./native";
import { isEditingHost } from "./role";
import { visibleText } from "./text";

const MAX_VALUE_CHARS = 2000;
const INPUTS_WITHOUT_VALUE: ReadonlySet<string> = new Set(["button", "checkbox", "image", "radio", "reset", "submit"]);
const RANGE_ROLES: ReadonlySet<string> = new Set(["meter", "progressbar", "scrollbar", "slider", "spinbutton"]);
const TEXT_ROLES: ReadonlySet<string> = new Set(["combobox", "searchbox", "textbox"]);

/** Undefined for an element that has no such thing as a value, and empty for a secret. */
export function shownValue(element: Element, role: string): string | undefined {
  const value = fullValue(element, role);
  return value && value.length > MAX_VALUE_CHARS ? `${value.slice(0, MAX_VALUE_CHARS)}…` : value;
}

function fullValue(element: Element, role: string): string | undefined {
  const tag = tagOf(element);
  if (holdsSecret(element)) return "";
  if (RANGE_ROLES.has(role)) {
    const declared = attributeOf(element, "aria-valuetext") ?? attributeOf(element, "aria-valuenow");
    if (declared !== null) return declared;
  }
  switch (tag) {
    case "input": {
      const { type, value, files } = element as HTMLInputElement;
      if (files) return [...files].map((file) => file.name).join(", ");
      return INPUTS_WITHOUT_VALUE.has(type) ? undefined : value;
    }
    case "textarea":
    case "meter":
    case "progress":
      return String((element as HTMLTextAreaElement | HTMLMeterElement).value ?? "");
    case "select":
      return [...(element as HTMLSelectElement).selectedOptions].map((option) => option.label).join(", ");
    default:
      return TEXT_ROLES.has(role) || isEditingHost(element) ? visibleText(element, MAX_VALUE_CHARS).trim() : undefined;
  }
}
