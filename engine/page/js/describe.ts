// Names an element for a person.
import { nameOf } from "./aria";
import { normalizeSpace } from "./name";
import { attributeOf, tagOf } from "./native";
import { visibleText } from "./text";

/** Its accessible name, or else the start of its text. */
export function labelOf(element: Element): string {
  return normalizeSpace(nameOf(element) || visibleText(element, 200)).slice(0, 200);
}

/** Such as `div#veil.overlay "Close notice"`. */
export function describe(element: Element): string {
  const id = attributeOf(element, "id");
  const classes = attributeOf(element, "class")?.trim().split(/\s+/, 2).join(".");
  const label = labelOf(element).slice(0, 60);
  const selector = `${tagOf(element)}${id ? `#${id}` : ""}${classes ? `.${classes}` : ""}`.slice(0, 100);
  return label ? `${selector} ${JSON.stringify(label)}` : selector;
}
