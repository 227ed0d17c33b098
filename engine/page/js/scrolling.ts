// Scrolls the page or one pane. A real wheel would go to whichever pane happens to be under the pointer.
import { isScrollPane } from "./affordances";
import { Refusal } from "./bridge";
import { nextFrame } from "./changes";
import { describe } from "./describe";
import { flatParent, isVisible, isWithin } from "./dom";
import { isFrame } from "./legibility";
import { type Locator, locateOne } from "./locate";
import { boxOf, firstElementOf, isConnected, tagOf } from "./native";
import { elementAt } from "./pointing";
import { queryAll } from "./query";
import { visibleText } from "./text";
import { remember } from "./watch";

/** A page that a frame fills can often still scroll by its margins. */
const MAX_MARGIN_PIXELS = 100;

interface Scrolled {
  moved: boolean;
  x: number;
  y: number;
}

function rangeOf(element: Element, vertically: boolean): number {
  return vertically ? element.scrollHeight - element.clientHeight : element.scrollWidth - element.clientWidth;
}

function canScroll(element: Element, vertically: boolean): boolean {
  const overflows = rangeOf(element, vertically) > 1;
  if (!overflows || element === document.scrollingElement) return overflows;
  const style = getComputedStyle(element);
  return tagOf(element) === "textarea" || isScrollPane({ element, tag: tagOf(element), style, display: style.display });
}

function paneAround(element: Element, vertically: boolean): Element | undefined {
  for (let step: Element | null = element; step; step = flatParent(step)) {
    if (canScroll(step, vertically) && (step !== document.scrollingElement || element.matches("html, body")))
      return step;
  }
  return /auto|scroll/.test(getComputedStyle(element).overflow) || element.matches("html, body") ? element : undefined;
}

/** The nearest element inside `limit` that may scroll by its own script: a canvas, or one that clips its content. */
function wheelPaneAround(element: Element, vertically: boolean, limit?: Element): Element | undefined {
  for (let step: Element | null = element; step && step !== limit; step = flatParent(step)) {
    const clips = /hidden|clip/.test(getComputedStyle(step)[vertically ? "overflowY" : "overflowX"]);
    if (tagOf(step) === "canvas" || (clips && (!limit || rangeOf(step, vertically) > 1))) return step;
  }
  return undefined;
}

/** The event is made here, so that it can scroll nothing but what listens for it. */
async function turnWheel(over: Element, pane: Element, dx: number, dy: number): Promise<Scrolled> {
  const box = boxOf(over);
  const middle = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  const hit = elementAt(middle);
  const target = hit && isWithin(hit, over) ? hit : over;
  const offsetOf = (inner: Element | null): number[] =>
    inner && isConnected(inner) ? [boxOf(pane).x - boxOf(inner).x, boxOf(pane).y - boxOf(inner).y] : [0, 0];
  const place = (): string => [offsetOf(target), offsetOf(firstElementOf(pane))].join();
  const before = { place: place(), text: visibleText(pane, 500) };
  const wheel = { deltaX: dx, deltaY: dy, wheelDeltaX: -dx, wheelDeltaY: -dy, clientX: middle.x, clientY: middle.y };
  const taken = !target.dispatchEvent(
    new WheelEvent("wheel", { ...wheel, bubbles: true, cancelable: true, composed: true }),
  );
  for (let frames = 0; frames < 2; frames++) await nextFrame(100);
  const redrew = taken && (tagOf(pane) === "canvas" || visibleText(pane, 500) !== before.text);
  const [x = 0, y = 0] = offsetOf(firstElementOf(pane));
  return {
    moved: redrew || place() !== before.place,
    x: pane.scrollLeft || Math.max(x, 0),
    y: pane.scrollTop || Math.max(y, 0),
  };
}

/** Many apps keep the page still and scroll a pane that fills it, and a modal locks the page behind it. */
function mainPane(vertically: boolean): Element {
  const page = document.scrollingElement ?? document.documentElement;
  const isLocked = [document.documentElement, document.body].some(
    (root) => root && getComputedStyle(root)[vertically ? "overflowY" : "overflowX"] === "hidden",
  );
  if (!isLocked && canScroll(page, vertically)) return page;
  const area = (element: Element): number => element.clientWidth * element.clientHeight;
  const panes = queryAll(document, "body, body *").filter(
    (element) => element !== page && canScroll(element, vertically) && isVisible(element),
  );
  return panes.reduce((best, pane) => (best === page || area(pane) > area(best) ? pane : best), page);
}

function scrollPane(pane: Element, dx: number, dy: number): Scrolled {
  const { scrollLeft, scrollTop } = pane;
  pane.scrollBy({ left: dx, top: dy, behavior: "instant" });
  return {
    moved: pane.scrollLeft !== scrollLeft || pane.scrollTop !== scrollTop,
    x: pane.scrollLeft,
    y: pane.scrollTop,
  };
}

/** The scrolling is for C++ to do in the remembered frame. */
function intoFrame(frame: Element): { inFrame: true } {
  remember(frame);
  return { inFrame: true };
}

async function scrollPage(dx: number, dy: number): Promise<Scrolled | { inFrame: true }> {
  const pane = mainPane(dy !== 0);
  const middle = rangeOf(pane, dy !== 0) < MAX_MARGIN_PIXELS && elementAt({ x: innerWidth / 2, y: innerHeight / 2 });
  if (!middle) return scrollPane(pane, dx, dy);
  const { width, height } = boxOf(middle);
  if (isFrame(tagOf(middle)) && width * height > (innerWidth * innerHeight) / 2) return intoFrame(middle);
  const wheelPane = canScroll(pane, dy !== 0) ? undefined : wheelPaneAround(middle, dy !== 0);
  return wheelPane ? turnWheel(middle, wheelPane, dx, dy) : scrollPane(pane, dx, dy);
}

export async function scroll({
  locator,
  dx,
  dy,
}: {
  locator?: Locator;
  dx: number;
  dy: number;
}): Promise<Scrolled | { inFrame: true }> {
  if (!locator) return scrollPage(dx, dy);
  const element = locateOne(locator);
  if (isFrame(tagOf(element))) return intoFrame(element);
  const pane = paneAround(element, dy !== 0);
  const wheelPane = wheelPaneAround(element, dy !== 0, pane);
  const wheeled = wheelPane && (await turnWheel(element, wheelPane, dx, dy));
  if (wheeled && (wheeled.moved || !pane)) return wheeled;
  if (pane) return scrollPane(pane, dx, dy);
  throw new Refusal(
    "not_scrollable",
    `${describe(element)} is in no scrolling pane; leave out the selector to scroll the page`,
  );
}

export function scrollIntoView({ locator }: { locator: Locator }): void {
  const element = locateOne(locator);
  if (!element.checkVisibility() && !isVisible(element))
    throw new Refusal("hidden", `${describe(element)} is not visible`);
  element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const box = boxOf(element);
  if (box.bottom < 0 || box.right < 0 || box.top > innerHeight || box.left > innerWidth) {
    throw new Refusal("offscreen", `${describe(element)} cannot be scrolled into view`);
  }
}
