// Reads elements' properties and the origin's storage.
import { checkedState, isDisabled } from "./aria";
import { Refusal } from "./bridge";
import { documentRoot } from "./content";
import { describe } from "./describe";
import { isVisible } from "./dom";
import { controlOf, heldBy, isEditable } from "./editing";
import { type AcrossFrames, walkAcrossFrames } from "./frame_content";
import { holdsSecret } from "./legibility";
import { type Locator, locateAll, locateFirst, locateOne } from "./locate";
import { normalizeSpace } from "./name";
import { attributeNamesOf, attributeOf, boxOf, tagOf } from "./native";
import { refFor } from "./refs";
import { visibleText } from "./text";

const MAX_ELEMENTS = 200;
const MAX_DETAIL_CHARS = 1000;

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

function plainBox(element: Element): Box {
  const { x, y, width, height } = boxOf(element);
  return { x, y, width, height };
}

function currentValue(element: Element): string {
  const control = controlOf(element, "input, select, textarea, output, button, option, progress, meter, :read-write");
  if ("value" in control && tagOf(control) !== "form" && tagOf(control) !== "li") return String(control.value);
  if (isEditable(control)) return heldBy(control).value ?? "";
  throw new Refusal("no_value", `${describe(element)} has no value; get its text`);
}

export function property({
  locator,
  what,
  attr,
  limit,
  frameTexts,
}: AcrossFrames & {
  locator: Locator;
  what: string;
  attr: string;
  limit: number;
}): unknown {
  if (what === "count") return locateAll(locator).length;
  const element = locateFirst(locator);
  switch (what) {
    case "text":
      return walkAcrossFrames({ frameTexts }, () => visibleText(element, limit).trim().slice(0, limit));
    case "html":
      return Reflect.get(Element.prototype, "innerHTML", element).slice(0, limit);
    case "value":
      return currentValue(element).slice(0, limit);
    case "attr":
      return attributeOf(element, attr)?.slice(0, limit);
    case "box":
      return plainBox(element);
    case "styles": {
      const style = getComputedStyle(element);
      return Object.fromEntries(
        Array.from(style, (name) => [name, style.getPropertyValue(name).slice(0, MAX_DETAIL_CHARS)]),
      );
    }
    case "enabled":
      return !isDisabled(element);
    default: {
      const state = checkedState(controlOf(element, "input, [aria-checked]"));
      if (state === undefined)
        throw new Refusal("not_checkable", `${describe(element)} is not a checkbox, radio button or switch`);
      return state === true;
    }
  }
}

/** A stale ref counts as an element that has gone. */
export function presenceOf({ locator }: { locator: Locator }): { attached: boolean; visible: boolean } {
  try {
    const found = locateAll(locator);
    return { attached: found.length > 0, visible: found.some(isVisible) };
  } catch (error) {
    if (error instanceof Refusal && error.reason === "stale_ref") return { attached: false, visible: false };
    throw error;
  }
}

export function requireState({ locator, state }: { locator: Locator; state: string }): void {
  const { attached, visible } = presenceOf({ locator });
  if ({ attached, visible, detached: !attached, hidden: !visible }[state]) return;
  const now = visible ? "it is visible" : attached ? "it is hidden" : "nothing matches";
  throw new Refusal("not_found", `the time ran out waiting for ${locator.shown} to be ${state}: ${now}`);
}

export function requireText(text: string): void {
  const root = documentRoot();
  if (root && normalizeSpace(visibleText(root, 2e7)).includes(normalizeSpace(text))) return;
  throw new Refusal("not_found", "the page does not show the text");
}

/** An element's box, after scrolling to it if it must. */
export function boxOnScreen({ locator }: { locator: Locator }): Box {
  const element = locateOne(locator);
  if (!isVisible(element)) throw new Refusal("hidden", `${describe(element)} is not visible`);
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  return plainBox(element);
}

export function sameOriginUrl(text: string): string {
  const url = URL.parse(text.trim(), location.href);
  if (url && url.origin === location.origin && url.origin !== "null") return url.href;
  throw new Refusal("other_origin", "a route must be on the page's own origin; use navigate", true);
}

export function describeAll({ locator }: { locator: Locator }): { count: number; elements: unknown[] } {
  const found = locateAll(locator);
  const elements = found.slice(0, MAX_ELEMENTS).map((element) => {
    const names = attributeNamesOf(element).filter((name) => name !== "value" || !holdsSecret(element));
    return {
      tag: tagOf(element),
      text: visibleText(element, MAX_DETAIL_CHARS).trim().slice(0, MAX_DETAIL_CHARS),
      attributes: Object.fromEntries(
        names.slice(0, 50).map((name) => [name, attributeOf(element, name)?.slice(0, MAX_DETAIL_CHARS) ?? ""]),
      ),
      box: plainBox(element),
      ref: `@e${refFor(element)}`,
    };
  });
  return { count: found.length, elements };
}

export function storage({
  area,
  action,
  key,
  value,
}: {
  area: string;
  action: string;
  key?: string;
  value: string;
}): unknown {
  try {
    const store = area === "session" ? sessionStorage : localStorage;
    if (action === "set") return store.setItem(key ?? "", value);
    if (action === "clear") return key === undefined ? store.clear() : store.removeItem(key);
    if (key !== undefined) return store.getItem(key);
    return Object.fromEntries(
      Array.from({ length: store.length }, (_, i) => store.key(i) ?? "").map((name) => [name, store.getItem(name)]),
    );
  } catch (error) {
    const full = error instanceof DOMException && error.name === "QuotaExceededError";
    throw new Refusal(
      "no_storage",
      full ? "the storage is full" : "this page has no storage; open a page on the site first",
    );
  }
}
