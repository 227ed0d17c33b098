// Readies a field for real input, sets the kinds that take none, and reads back what they hold.
import { Refusal } from "./bridge";
import { describe } from "./describe";
import { focusedElement, isWithin } from "./dom";
import { drawnText, editContextOf, editorOf } from "./editors";
import { holdsSecret } from "./legibility";
import { normalizeSpace } from "./name";
import { attributeOf, boxOf, isConnected, matches, selectFirst, tagOf } from "./native";
import { visibleText } from "./text";

type Field = HTMLInputElement | HTMLTextAreaElement;

const MAX_CODE_BOX_PIXELS = 100;
const TYPED_INPUTS = /^(?:email|number|password|search|tel|text|url)$/;
const PICKED_INPUTS: Record<string, string> = {
  color: "#336699",
  date: "2030-01-31",
  "datetime-local": "2030-01-31T14:30",
  month: "2030-01",
  range: "a number within its range and on its step",
  time: "14:30",
  week: "2030-W05",
};

function isField(element: Element): element is Field {
  return tagOf(element) === "input" || tagOf(element) === "textarea";
}

export function isEditable(element: Element): boolean {
  if (editContextOf(element)) return true;
  if (tagOf(element) !== "input")
    return tagOf(element) === "textarea" || (element as HTMLElement).isContentEditable === true;
  const { type } = element as HTMLInputElement;
  return TYPED_INPUTS.test(type) || type in PICKED_INPUTS;
}

/** The control that `element` stands for: itself, the one that it labels, or the only one inside it. */
export function controlOf(element: Element, css: string): Element {
  if (matches(element, css)) return element;
  const labelled = Element.prototype.closest.call(element, "label") as HTMLLabelElement | null;
  if (labelled?.control && matches(labelled.control, css)) return labelled.control;
  const inner = (element.shadowRoot ?? element).querySelectorAll?.(css);
  return inner?.length === 1 && inner[0] ? inner[0] : element;
}

export function requireEditable(element: Element): void {
  if (!isEditable(element)) {
    const advice = tagOf(element) === "select" ? "use select" : "name a text field, or click it and use keyboard";
    throw new Refusal("not_editable", `${describe(element)} takes no text; ${advice}`);
  }
  if ((isField(element) && element.readOnly) || attributeOf(element, "aria-readonly") === "true") {
    throw new Refusal("readonly", `${describe(element)} is read-only`);
  }
}

export function takeFocus(element: Element): void {
  let host = element as HTMLElement;
  while (host.isContentEditable && host.parentElement?.isContentEditable) host = host.parentElement;
  host.focus({ preventScroll: true });
  const focused = focusedElement();
  if (focused && isWithin(focused, host)) return;
  const taker = focused && !matches(focused, "body") ? `, which is on ${describe(focused)}` : "";
  throw new Refusal("not_focusable", `${describe(element)} does not take the focus${taker}`);
}

export function announceChange(element: Element): void {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

function setPickedValue(input: HTMLInputElement, text: string): void {
  const trial = input.cloneNode() as HTMLInputElement;
  const wanted = input.type === "datetime-local" ? text.trim().replace(" ", "T") : text.trim();
  trial.value = wanted;
  if (
    input.type === "range"
      ? Number(trial.value) !== Number(wanted)
      : trial.value.toLowerCase() !== wanted.toLowerCase() && (!trial.value || input.type === "color")
  ) {
    throw new Refusal("bad_value", `${describe(input)} takes a value such as ${PICKED_INPUTS[input.type]}`, true);
  }
  input.value = trial.value;
  announceChange(input);
}

function refuseWhatCannotFit(element: Element, text: string): void {
  if (!isField(element)) return;
  const refuse = (why: string): never => {
    throw new Refusal("bad_value", `${describe(element)} ${why}`, true);
  };
  if (element.maxLength >= 0 && element.type !== "number" && text.length > element.maxLength)
    refuse(`takes at most ${element.maxLength} characters`);
  if (tagOf(element) === "input" && /[\r\n]/.test(text)) refuse("takes one line; use press for Enter");
  if (element.type === "number" && Number.isNaN(Number(text))) refuse("takes a number");
}

export interface Entry {
  /** Fill replaces everything in one go; type and retype send keys. */
  mode: "fill" | "type" | "retype";
  text: string;
}

/** Focuses and selects, so that the next input does the rest. Returns true if there is nothing left to do. */
export function prepareEntry(element: Element, { mode, text }: Entry): boolean {
  const isPicked = tagOf(element) === "input" && (element as HTMLInputElement).type in PICKED_INPUTS;
  if (mode === "fill" && !isPicked) refuseWhatCannotFit(element, text);
  takeFocus(element);
  if (isPicked) {
    // Keys would go into a date's parts in the order that the locale shows them.
    const sets = mode === "fill" || /^(?:\d{4}-|#|\d\d:\d\d$)/.test(text);
    if (sets) setPickedValue(element as HTMLInputElement, text);
    return sets;
  }
  const context = editContextOf(element);
  context?.updateSelection(mode === "type" ? context.text.length : 0, context.text.length);
  if (editorOf(element)) return false;
  const selection = getSelection();
  if (isField(element)) element.select();
  else selection?.selectAllChildren(element);
  if (mode !== "type") return false;
  if (isField(element)) selection?.modify("move", "forward", "documentboundary");
  else selection?.collapseToEnd();
  return false;
}

/** A row of boxes for a code or a number passes the focus on as each is filled, and then no one box holds the text. */
export function passesOn(field: Element, focused: Element | null): boolean {
  if (!isField(field) || !focused || focused === field || !matches(focused, ":read-write")) return false;
  const { length } = field.value;
  const isSmall = (box: Element): boolean => boxOf(box).width <= MAX_CODE_BOX_PIXELS;
  return length > 0 && length <= 4 && (length === field.maxLength || (isSmall(field) && isSmall(focused)));
}

/** Whether text that is meant for `field` may go to `focused`. A page that rebuilds a field focuses the new one. */
export function takesTextFor(field: Element, focused: Element | null): boolean {
  if (!focused || !isEditable(focused)) return false;
  return !isConnected(field) || isWithin(field, focused) || isWithin(focused, field) || passesOn(field, focused);
}

/** Puts text into a field from within its document, taking the focus back first if it has strayed. */
export function insertText(aimedAt: Element | null, entry: Entry): void {
  if (!aimedAt) throw new Refusal("stale_ref", "the page went on to another document while the text was entered");
  if (!takesTextFor(aimedAt, focusedElement()) || (entry.mode === "fill" && isConnected(aimedAt)))
    prepareEntry(aimedAt, entry);
  document.execCommand("insertText", false, entry.text);
}

export interface Held {
  /** Absent if the field has gone. */
  value?: string;
  secret: boolean;
  /** Its value is in another form than what is typed, as a date's is. */
  picked: boolean;
}

export function heldBy(field: Element): Held {
  if (!isConnected(field) || !isEditable(field)) return { secret: false, picked: false };
  const editor = editorOf(field);
  const value =
    isField(field) && !editor
      ? field.value
      : (editor ? drawnText(editor) : visibleText(field, 2e6)).replace(/\u00a0/g, " ").replace(/\n$/, "");
  return { value, secret: holdsSecret(field), picked: isField(field) && field.type in PICKED_INPUTS };
}

/** A native drop-down cannot be reached by real input in a headless browser, so its options are set directly. */
export function chooseOptions(element: Element, wanted: string[]): string[] {
  if (tagOf(element) !== "select") {
    throw new Refusal("not_a_select", `${describe(element)} is not a select element; click it, then click the option`);
  }
  const select = element as HTMLSelectElement;
  if (wanted.length !== 1 && !select.multiple)
    throw new Refusal("bad_value", `${describe(select)} takes one option`, true);
  const options = [...select.options];
  const chosen = wanted.map((text) => {
    const label = normalizeSpace(text);
    const option =
      options.find((candidate) => candidate.value === text) ??
      options.find((candidate) => normalizeSpace(candidate.label) === label) ??
      options.find((candidate) => normalizeSpace(candidate.label).toLowerCase() === label.toLowerCase());
    if (!option) {
      const choices = options.slice(0, 40).map((candidate) => JSON.stringify(normalizeSpace(candidate.label)));
      throw new Refusal(
        "no_option",
        `${describe(select)} has no option ${JSON.stringify(text)}; it has ${choices.join(", ")}`,
      );
    }
    if (option.matches(":disabled")) throw new Refusal("disabled", `the option ${JSON.stringify(text)} is disabled`);
    return option;
  });
  select.focus({ preventScroll: true });
  for (const option of options) option.selected = chosen.includes(option);
  const values = chosenOptions(select) ?? [];
  announceChange(select);
  return values;
}

export function chosenOptions(element: Element): string[] | undefined {
  if (!isConnected(element) || !selectFirst(element, "option")) return undefined;
  return [...(element as HTMLSelectElement).selectedOptions].map((option) => option.value);
}
