// Describes what an input would land on, so that C++ can decide whether it needs approval.
import { nameOf, roleOf } from "./aria";
import { suspectsClosedRoots } from "./content";
import { labelOf } from "./describe";
import { flatParent, focusedElement, isVisible } from "./dom";
import { isEditable } from "./editing";
import { holdsSecret, isFrame } from "./legibility";
import { normalizeSpace } from "./name";
import { attributeOf, matches, rootNodeOf, tagOf } from "./native";
import { CONTROLS, elementAt, frameGeometry, type Point } from "./pointing";
import { queryAll } from "./query";
import { considerAsHost } from "./shadow_roots";
import { visibleText } from "./text";
import { shownValue } from "./value";
import { remember } from "./watch";

const MAX_FIELDS = 500;

interface Field {
  name: string;
  /** The control's own name and autocomplete hint, which may show that it is a secret. */
  hints: string;
  value: string;
  secret: boolean;
}

export interface Subject {
  name: string;
  role: string;
  submits: boolean;
  link: string;
  editable: boolean;
  multiline: boolean;
  secret: boolean;
  hints: string;
  fields: Field[];
  /** Changes if the element is replaced, or anything that it would send changes. */
  fingerprint: string;
}

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

const identities = new WeakMap<Element, number>();
let lastIdentity = 0;

/** The control that a click on `hit` would activate. */
function controlAt(hit: Element): Element {
  for (let step: Element | null = hit; step; step = flatParent(step)) {
    if (matches(step, "label")) return (step as HTMLLabelElement).control ?? step;
    if (matches(step, CONTROLS)) return step;
  }
  return hit;
}

function hintsOf(element: Element): string {
  return ["name", "id", "autocomplete"].map((name) => attributeOf(element, name) ?? "").join(" ");
}

function fieldsAround(element: Element, form: HTMLFormElement | null): Element[] {
  if (form)
    return [...Reflect.get(HTMLFormElement.prototype, "elements", form)].filter((e) =>
      matches(e, "input, select, textarea"),
    );
  // Many apps use no form element.
  const root = rootNodeOf(element) as Document | ShadowRoot;
  return queryAll(root, "input, select, textarea, [contenteditable]").filter(isVisible);
}

function stateOf(field: Element): string {
  if (matches(field, "[type=checkbox], [type=radio]"))
    return (field as HTMLInputElement).checked ? (field as Control).value : "";
  if (tagOf(field) === "select") return [...(field as HTMLSelectElement).selectedOptions].map((o) => o.value).join();
  return (field as Partial<Control>).value ?? field.textContent ?? "";
}

/** A button can show one thing and be named another, and either may be the one that gives it away. */
function namesOf(element: Element): string {
  const label = labelOf(element);
  const shown = matches(element, "button, a, [role=button]")
    ? normalizeSpace(visibleText(element, 200)).slice(0, 200)
    : "";
  return !shown || label.includes(shown) ? label : `${shown} (${label})`;
}

export function subjectOf(hit: Element): Subject {
  const element = controlAt(hit);
  const form = tagOf(element) === "form" ? (element as HTMLFormElement) : ((element as Partial<Control>).form ?? null);
  const fields = fieldsAround(element, form).slice(0, MAX_FIELDS);
  if (!identities.has(element)) identities.set(element, ++lastIdentity);
  const link = matches(element, "a[href], area[href]")
    ? (URL.parse(attributeOf(element, "href") ?? "", document.baseURI)?.href ?? "")
    : "";
  const name = tagOf(element) === "form" ? nameOf(element) : namesOf(element);
  const destinations = [link, attributeOf(element, "formaction"), form && attributeOf(form, "action")];
  return {
    name,
    role: roleOf(element),
    submits: form !== null && matches(element, "button, input") && /^(submit|image)$/.test((element as Control).type),
    link,
    editable: isEditable(element),
    multiline: tagOf(element) !== "input",
    secret: holdsSecret(element),
    hints: hintsOf(element),
    fields: fields
      .filter((field) => !matches(field, "[type=hidden], [type=submit], [type=button], [type=reset], [type=image]"))
      .filter((field) => !matches(field, "[type=checkbox], [type=radio]") || matches(field, ":checked"))
      .map((field) => ({
        name: nameOf(field) || attributeOf(field, "name") || attributeOf(field, "id") || "",
        hints: hintsOf(field),
        value: shownValue(field, roleOf(field)) ?? stateOf(field),
        secret: holdsSecret(field),
      })),
    fingerprint: JSON.stringify([identities.get(element), name, destinations, fields.map(stateOf)]),
  };
}

interface Landing {
  subject?: Subject;
  /** Set if the input goes on into a child frame, which is then the remembered element; with the point in there. */
  inFrame?: Point;
  closedHosts: boolean;
}

/** What is under a point, or without one what has the focus. */
export function landing({ point }: { point?: Point }): Landing {
  const element = (point ? elementAt(point) : focusedElement()) ?? document.documentElement;
  remember(element);
  if (isFrame(tagOf(element))) {
    const { x, y, scale } = frameGeometry(element);
    return { inFrame: { x: ((point?.x ?? 0) - x) / scale, y: ((point?.y ?? 0) - y) / scale }, closedHosts: false };
  }
  considerAsHost(element, tagOf(element));
  return { subject: subjectOf(element), closedHosts: suspectsClosedRoots() };
}
