// Watches a click as it arrives: whether it lands on its element, and whether that stays to take the release.
import { describe } from "./describe";
import { flatParent, isWithin } from "./dom";
import { boxOf, closest, isConnected, matches, tagOf } from "./native";
import { CONTROLS, elementAt, reaches } from "./pointing";

const PRESSES = ["pointerdown", "mousedown"];
const POINTER_EVENTS = [...PRESSES, "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];
/** A press is all that these need: it gives a field the focus, and opens a menu. */
const ACTS_ON_PRESS = `:read-write, select, input[type=text], [role=combobox], [aria-expanded=true],
  [aria-haspopup]:not([aria-haspopup=false], [aria-expanded])`;
const NEEDS_CLICK = `:is(a[href], button, input, label, summary, [role=button], [role=link], [role=checkbox], [role=radio],
  [role=switch]):not([role=option], [role^=menuitem], [role=tab])`;

export interface PointerOutcome {
  /** What the pointer landed on instead. The page was kept from seeing it. */
  missed?: string;
  /** The element was pressed, but moved away, was disabled or was replaced before the release. */
  slipped?: boolean;
  /** It was hidden or covered by then, and so got no click. Whether it wanted one may depend on `unclickedElements()`. */
  unclicked?: "needed" | "if heard";
  /** No pointer event was seen to land on it. */
  unseen?: boolean;
}

let unclicked: Element[] = [];

/** The elements whose click listeners, if they have any, the last click passed by. */
export function unclickedElements(): Element[] {
  return unclicked.splice(0);
}

function hasSlipped(target: Element, pressedAt: DOMRect, releasedOn: Element | null): boolean {
  if (!isConnected(target))
    return !!releasedOn && !!closest(releasedOn, CSS.escape(tagOf(target)))?.isEqualNode(target);
  const now = boxOf(target);
  const moved = now.width > 0 && (now.x !== pressedAt.x || now.y !== pressedAt.y);
  return matches(target, ":disabled") || (moved && !(releasedOn && reaches(releasedOn, target)));
}

/** What a press on `hit` is for, and the elements from `hit` to just past it, which is where its listener will be. */
function pressOn(hit: Element, target: Element): { control: Element; path: Element[] } {
  const control = closest(hit, `${CONTROLS}, label`) ?? target;
  const path: Element[] = [];
  for (let step: Element | null = hit; step && !matches(step, "body, html"); step = flatParent(step)) path.push(step);
  return { control, path: path.slice(0, path.indexOf(control) + 3) };
}

function lostClick(
  { control, path }: ReturnType<typeof pressOn>,
  releasedOn: Element | null,
): PointerOutcome["unclicked"] {
  if ((releasedOn && reaches(releasedOn, control)) || matches(control, ACTS_ON_PRESS)) return undefined;
  unclicked = path.filter((element) => !releasedOn || !isWithin(releasedOn, element));
  return matches(control, NEEDS_CLICK) ? "needed" : "if heard";
}

/** With no target, no pointer input may land in this document. `onSeen` is called once it is known where it landed. */
export function watchPointer(
  target: Element | null,
  outcome: PointerOutcome,
  signal: AbortSignal,
  onSeen: () => void,
): void {
  let press: (ReturnType<typeof pressOn> & { box: DOMRect }) | undefined;
  const check = (event: Event): void => {
    if (!event.isTrusted) return;
    if (!press && !outcome.missed) {
      const hit = elementAt(event as MouseEvent);
      if (target && hit && reaches(hit, target)) press = { ...pressOn(hit, target), box: boxOf(target) };
      // The page has kept the press to itself, so it is too late to stop this click and send another.
      else if (target && !PRESSES.includes(event.type)) return;
      else outcome.missed = hit ? describe(hit) : "nothing";
      outcome.unseen = false;
      onSeen();
    } else if (target && press && event.type === "pointerup" && outcome.slipped === undefined) {
      const releasedOn = elementAt(event as MouseEvent);
      outcome.slipped = hasSlipped(target, press.box, releasedOn);
      if ((event as MouseEvent).button === 0) outcome.unclicked = lostClick(press, releasedOn);
    } else if (press && event.type === "click" && event.composedPath().includes(press.control)) {
      outcome.unclicked = undefined;
    }
    if (outcome.missed) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of POINTER_EVENTS) addEventListener(type, check, { capture: true, signal });
}
