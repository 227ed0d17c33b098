// Where on an element the pointer can land.
import { Refusal } from "./bridge";
import { describe } from "./describe";
import { flatChildren, flatParent, hasArea, isVisible, isWithin, shadowRootOf, textBoxOf } from "./dom";
import {
  animationsOf,
  attributeOf,
  boxOf,
  closest,
  ELEMENT_NODE,
  matches,
  nextElementOf,
  nodeTypeOf,
  selectFirst,
  tagOf,
} from "./native";
import { areaBox, imagesOf, strokePoints } from "./shapes";

export interface Point {
  x: number;
  y: number;
}

export interface Spot extends Point {
  /** The innermost element there. */
  hit: Element;
  scrolled: boolean;
}

export const CONTROLS = `a[href], area[href], button, input, select, textarea, summary, [role=button], [role=link], [role=checkbox],
  [role=menuitem], [role=tab], [role=option], [role=switch], [role=radio]`;
// The middle first, then towards the edges.
const FRACTIONS: readonly (readonly [number, number])[] = [
  [0.5, 0.5],
  [0.25, 0.5],
  [0.75, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.04, 0.5],
  [0.96, 0.5],
];
const WIDGETS = `[role=combobox], [role=listbox], [aria-haspopup=listbox], .select2-container, .chosen-container,
  .selectize-control, .nice-select`;
const MAX_STAND_IN_PIXELS = 64;
const MOVING_PROPERTIES = /transform|translate|scale|rotate|left|top|right|bottom|inset|margin|width|height|offset/i;

export function elementAt({ x, y }: Point): Element | null {
  let element = Document.prototype.elementFromPoint.call(document, x, y);
  for (let root = element && shadowRootOf(element); root; root = element && shadowRootOf(element)) {
    const inner = root.elementFromPoint(x, y);
    if (!inner || inner === element) break;
    element = inner;
    if (inner.getRootNode() !== root && !shadowRootOf(inner)) break;
  }
  return element;
}

/** One box for each line of a wrapped element. */
function boxesOf(element: Element): DOMRect[] {
  const own = [...Element.prototype.getClientRects.call(element)].filter(hasArea);
  if (own.length > 0) return own.slice(0, 10);
  const inner = (child: Node): DOMRect[] =>
    nodeTypeOf(child) === ELEMENT_NODE ? boxesOf(child as Element) : [textBoxOf(child)].filter(hasArea);
  return flatChildren(element).slice(0, 10).flatMap(inner);
}

function* pointsOn(element: Element, area?: Element): Generator<Point> {
  const boxes = area ? [areaBox(area, element)] : boxesOf(element);
  for (const [across, down] of FRACTIONS) {
    for (const box of boxes) {
      const left = Math.max(box.left, 0);
      const top = Math.max(box.top, 0);
      const width = Math.min(box.right, innerWidth) - left;
      const height = Math.min(box.bottom, innerHeight) - top;
      if (width > 0 && height > 0) yield { x: left + width * across, y: top + height * down };
    }
  }
  for (const { x, y } of strokePoints(element)) yield { x, y };
}

/** Whether `hit` is the small picture that a page draws over a checkbox or radio button in place of its own. */
function standsFor(hit: Element, element: Element): boolean {
  if (!matches(element, "[type=checkbox], [type=radio]") || matches(hit, `${CONTROLS}, label`)) return false;
  const { width, height } = boxOf(hit);
  return flatParent(hit) === flatParent(element) && Math.max(width, height) <= MAX_STAND_IN_PIXELS;
}

/** Whether input at `hit` reaches `element`: from inside it, or through one of its labels. */
export function reaches(hit: Element, element: Element): boolean {
  if (isWithin(hit, element) || standsFor(hit, element)) return true;
  const label = closest(hit, "label") as HTMLLabelElement | null;
  const inner = closest(hit, CONTROLS);
  return label?.control === element && !(inner && isWithin(inner, label));
}

/** Prefers a point that is not on another control inside the element, unless it only wraps that control. */
function search(
  element: Element,
  accepts: (hit: Element) => boolean,
  area?: Element,
): { spot?: Point & { hit: Element }; cover?: Element } {
  let spot: (Point & { hit: Element }) | undefined;
  let cover: Element | undefined;
  const isControl = matches(element, `${CONTROLS}, label`);
  for (const point of pointsOn(element, area)) {
    const hit = elementAt(point);
    if (!hit) continue;
    if (!accepts(hit)) {
      cover ??= hit;
      continue;
    }
    const inner = closest(hit, CONTROLS);
    const isWrapper = !isControl && inner?.textContent?.trim() === element.textContent?.trim();
    if (!inner || inner === element || !isWithin(inner, element) || isWrapper) return { spot: { ...point, hit } };
    spot ??= { ...point, hit };
  }
  return { spot, cover };
}

/** Scrolls if it must. A sticky header may cover one position, so several are tried. `area` narrows an image. */
export function spotOn(element: Element, accepts: (hit: Element) => boolean, area?: Element): Spot {
  let { spot, cover } = search(element, accepts, area);
  let scrolled = false;
  for (const block of ["center", "end", "start"] as const) {
    if (spot) break;
    const before = boxOf(element);
    Element.prototype.scrollIntoView.call(element, { block, inline: "nearest", behavior: "instant" });
    const after = boxOf(element);
    scrolled ||= before.x !== after.x || before.y !== after.y;
    const found = search(element, accepts, area);
    spot = found.spot;
    cover = block === "center" ? (found.cover ?? cover) : (cover ?? found.cover);
  }
  if (spot) return { ...spot, scrolled };
  if (!cover) throw new Refusal("offscreen", `${describe(element)} cannot be scrolled into view`);
  if (getComputedStyle(element).pointerEvents === "none") {
    throw new Refusal("covered", `${describe(element)} takes no pointer input, which goes to ${describe(cover)}`);
  }
  throw new Refusal("covered", `${describe(element)} is covered by ${describe(cover)}; close or move that first`);
}

/** What a person would point at: a control's label, where the control itself is hidden behind styling. */
export function surfacesOf(element: Element): Element[] {
  if (tagOf(element) === "area") return imagesOf(element).filter(isVisible);
  const labels = matches(element, "input") ? [...((element as HTMLInputElement).labels ?? [])] : [];
  const stylable = matches(element, "[type=checkbox], [type=radio], [type=file]");
  return [element, ...(stylable ? labels : [])].filter(isVisible);
}

/** The widget that a library such as Select2 shows in place of a drop-down, which it hides. */
export function widgetFor(select: Element): Element | null {
  if (tagOf(select) !== "select" || (isVisible(select) && boxOf(select).width > 2)) return null;
  const next = nextElementOf(select);
  const isWidget = next && (matches(next, WIDGETS) || selectFirst(next, WIDGETS)) && !selectFirst(next, "select");
  const parent = flatParent(select);
  return isWidget ? next : parent && closest(parent, WIDGETS);
}

/** Whether an animation moves the element, or an inline style suggests that a script might. */
export function mayBeMoving(element: Element): boolean {
  for (let step: Element | null = element; step; step = flatParent(step)) {
    if (/(?:^|[\s;])(?:transform|translate|(?:margin-)?(?:left|top))\s*:/.test(attributeOf(step, "style") ?? ""))
      return true;
    for (const animation of animationsOf(step)) {
      const frames = (animation.effect as KeyframeEffect | null)?.getKeyframes() ?? [];
      const moves = frames.some((frame) =>
        Object.keys(frame).some((key) => !/^(computedO|o)ffset$/.test(key) && MOVING_PROPERTIES.test(key)),
      );
      if (animation.playState === "running" && moves) return true;
    }
  }
  return false;
}

/** Where a frame element's content starts, and how much it is scaled. */
export function frameGeometry(frame: Element): Point & { scale: number } {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const scale = box.width / ((frame as HTMLElement).offsetWidth || box.width || 1);
  return {
    x: box.x + (frame.clientLeft + Number.parseFloat(style.paddingLeft)) * scale,
    y: box.y + (frame.clientTop + Number.parseFloat(style.paddingTop)) * scale,
    scale,
  };
}

/** Takes a point from a child frame's viewport to this one's. With `reach`, the pointer must be able to land on it. */
export function throughFrame(
  { x, y, reach }: Point & { reach: boolean },
  frame: Element,
): Point & { scale: number; scrolled: boolean } {
  const translate = (): Point & { scale: number } => {
    const origin = frameGeometry(frame);
    return { x: origin.x + x * origin.scale, y: origin.y + y * origin.scale, scale: origin.scale };
  };
  let point = translate();
  if (!reach || elementAt(point) === frame) return { ...point, scrolled: false };
  frame.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  point = translate();
  // A frame may be larger than the panes around it, so each is scrolled to the point itself.
  for (let pane = flatParent(frame); pane && elementAt(point) !== frame; pane = flatParent(pane)) {
    const box = pane === document.scrollingElement ? new DOMRect(0, 0, innerWidth, innerHeight) : boxOf(pane);
    pane.scrollBy({
      left: point.x - box.x - box.width / 2,
      top: point.y - box.y - box.height / 2,
      behavior: "instant",
    });
    point = translate();
  }
  const cover = elementAt(point);
  if (cover === frame) return { ...point, scrolled: true };
  if (!cover || !isVisible(frame)) throw new Refusal("hidden", `its frame, ${describe(frame)}, is not visible`);
  throw new Refusal("covered", `its frame is covered by ${describe(cover)}; close or move that first`);
}
