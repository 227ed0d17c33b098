// Scrolls the page or one pane. A wheel would go to whichever pane happens to be under the pointer.
import { isScrollPane } from "./affordances";
import { Refusal } from "./bridge";
import { describe } from "./describe";
import { flatParent, isVisible } from "./dom";
import { type Locator, locateOne } from "./locate";
import { boxOf, tagOf } from "./native";
import { queryAll } from "./query";

function canScroll(element: Element, vertically: boolean): boolean {
  const overflows = vertically
    ? element.scrollHeight > element.clientHeight + 1
    : element.scrollWidth > element.clientWidth + 1;
  if (!overflows || element === document.scrollingElement) return overflows;
  const style = getComputedStyle(element);
  return tagOf(element) === "textarea" || isScrollPane({ element, tag: tagOf(element), style, display: style.display });
}

function paneAround(element: Element, vertically: boolean): Element {
  for (let step: Element | null = element; step; step = flatParent(step)) {
    if (canScroll(step, vertically) && (step !== document.scrollingElement || element.matches("html, body")))
      return step;
  }
  if (/auto|scroll/.test(getComputedStyle(element).overflow) || element.matches("html, body")) return element;
  throw new Refusal(
    "not_scrollable",
    `${describe(element)} is in no scrolling pane; leave out the selector to scroll the page`,
  );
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

export function scroll({ locator, dx, dy }: { locator?: Locator; dx: number; dy: number }): {
  moved: boolean;
  x: number;
  y: number;
} {
  const pane = locator ? paneAround(locateOne(locator), dy !== 0) : mainPane(dy !== 0);
  const { scrollLeft, scrollTop } = pane;
  pane.scrollBy({ left: dx, top: dy, behavior: "instant" });
  return {
    moved: pane.scrollLeft !== scrollLeft || pane.scrollTop !== scrollTop,
    x: pane.scrollLeft,
    y: pane.scrollTop,
  };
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
