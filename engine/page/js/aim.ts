// Checks that an element can take an input now and, if so, makes it ready. An obstacle is a refusal, which C++ retries.
import { checkedState, isDisabled } from "./aria";
import { Refusal } from "./bridge";
import { nextFrame } from "./changes";
import { describe } from "./describe";
import { flatParent, isWithin } from "./dom";
import {
  chooseOptions,
  controlOf,
  type Entry,
  type Held,
  heldBy,
  prepareEntry,
  requireEditable,
  takeFocus,
} from "./editing";
import { editorInputFor, editorOf, selectingKeys } from "./editors";
import { FILE_INPUT } from "./files";
import { stopFollowing } from "./late_changes";
import { type Locator, locateOne } from "./locate";
import { boxOf, closest, isConnected, matches, tagOf } from "./native";
import { mayBeMoving, type Point, reaches, type Spot, spotOn, surfacesOf, widgetFor } from "./pointing";
import { type Subject, subjectOf } from "./subject";
import { remember, runsCallbacks, startWatch } from "./watch";

const CHECKABLE =
  "input[type=checkbox], input[type=radio], [aria-checked], [role=checkbox], [role=radio], [role=switch]";
const EDITABLE = "input:not([type=hidden]), textarea, :read-write";

interface Aim {
  locator: Locator;
  purpose: "click" | "check" | "hover" | "drag" | "drop" | "enter" | "select" | "focus" | "upload";
  /** For check: the state that is wanted. */
  checked?: boolean;
  entry?: Entry;
  options?: string[];
  /** If set, nothing is made ready unless the subject still has this fingerprint. */
  cleared?: string;
  stopSubmission?: boolean;
}

interface Aimed extends Partial<Point> {
  /** Given instead of everything else, when the input has yet to be cleared. */
  subject?: Subject;
  scrolled?: boolean;
  /** No input needs to be sent. */
  done?: boolean;
  held?: Held;
  /** A chord to press before the text. */
  keys?: string;
  chosen?: string[];
  isDownload?: boolean;
  wasMixed?: boolean;
}

let latest: Aim | undefined;

export function lastAim(): Aim | undefined {
  return latest;
}

export function controlFor(element: Element, purpose: Aim["purpose"]): Element {
  const css = { check: CHECKABLE, enter: EDITABLE, select: "select", upload: FILE_INPUT }[purpose as string];
  return (purpose === "enter" && editorInputFor(element)) || (css ? controlOf(element, css) : element);
}

function isAlreadySet(element: Element, wanted: boolean): boolean {
  const state = checkedState(element);
  if (state === undefined)
    throw new Refusal("not_checkable", `${describe(element)} is not a checkbox, radio button or switch`);
  if (state === true && !wanted && matches(element, "[type=radio], [role=radio]")) {
    throw new Refusal("not_checkable", `${describe(element)} is a radio button; check another of its group`);
  }
  return state === wanted;
}

/** A placeholder or icon that is drawn over a field, as part of it, is not in the way of the keyboard. */
function isDecoration(hit: Element, field: Element): boolean {
  const parent = flatParent(field);
  const wrapper = [parent && flatParent(parent), parent].find(
    (box) => box && boxOf(box).height <= boxOf(field).height + 40,
  );
  return (
    !!wrapper && !matches(wrapper, "body, html") && isWithin(hit, wrapper) && boxOf(hit).height <= boxOf(wrapper).height
  );
}

/** Something that only pulses or bobs stays under the pointer. */
async function travels(element: Element): Promise<boolean> {
  const middleNextFrame = async (): Promise<Point> => {
    await nextFrame(100);
    const box = boxOf(element);
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  };
  const before = await middleNextFrame();
  const after = await middleNextFrame();
  return Math.hypot(after.x - before.x, after.y - before.y) > 0.4;
}

async function findSpot(element: Element, purpose: Aim["purpose"]): Promise<Spot> {
  const byKeyboard = purpose === "enter" || purpose === "select" || purpose === "focus";
  const standIn = byKeyboard ? (editorOf(element) ?? widgetFor(element)) : null;
  // What is being dragged, or a picture of it, often lies over the place to drop it.
  const accepts = (hit: Element): boolean =>
    purpose === "drop" || reaches(hit, standIn ?? element) || (byKeyboard && isDecoration(hit, element));
  let obstacle = new Refusal("hidden", `${describe(element)} is not visible; open or hover over what holds it first`);
  for (const surface of surfacesOf(standIn ?? element)) {
    if (runsCallbacks && !byKeyboard && purpose !== "drop" && mayBeMoving(surface) && (await travels(surface))) {
      throw new Refusal("moving", `${describe(element)} keeps moving`);
    }
    try {
      return spotOn(surface, accepts, tagOf(element) === "area" ? element : undefined);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      obstacle = error;
    }
  }
  throw obstacle;
}

function makeReady(element: Element, request: Aim): Aimed {
  const { purpose, entry, options } = request;
  if (entry || options) stopFollowing(element);
  if (entry) {
    const keys = editorOf(element) ? selectingKeys(entry.mode !== "type") : undefined;
    return { done: prepareEntry(element, entry), held: heldBy(element), keys };
  }
  if (options) return { chosen: chooseOptions(element, options) };
  if (purpose === "focus") takeFocus(element);
  return {
    isDownload: closest(element, ":is(a, area)[href][download]") !== null,
    wasMixed: checkedState(element) === "mixed",
  };
}

export async function aim(request: Aim): Promise<Aimed> {
  const { purpose } = request;
  const element = controlFor(locateOne(request.locator), purpose);
  remember(element);
  latest = request;
  const takesInput = purpose !== "hover" && purpose !== "drag" && purpose !== "drop";
  const alreadySet = purpose === "check" && isAlreadySet(element, request.checked === true);
  if (alreadySet) return { done: true };
  if (takesInput && isDisabled(element)) throw new Refusal("disabled", `${describe(element)} is disabled`);
  // Sign-in forms do this to keep browsers from filling them.
  if (purpose === "enter" && !request.stopSubmission && matches(element, "[readonly][onfocus]")) takeFocus(element);
  if (purpose === "enter") requireEditable(element);
  // A file input is usually hidden, and needs no pointer.
  const isFileInput = purpose === "upload" && matches(element, FILE_INPUT);
  const spot = isFileInput ? undefined : await findSpot(element, purpose);
  if (!isConnected(element)) throw new Refusal("moving", `${describe(element)} keeps being replaced`);
  const byPointer = spot && (purpose === "click" || purpose === "check" || purpose === "upload" || purpose === "drag");
  if (byPointer && matches(spot.hit, "iframe, frame, object, embed")) {
    throw new Refusal("in_frame", `${describe(spot.hit)} holds a page of its own; name an element inside it`);
  }
  if (request.cleared !== undefined) {
    const subject = subjectOf(byPointer ? spot.hit : element);
    if (subject.fingerprint !== request.cleared) return { subject };
  }
  startWatch({
    pointer: byPointer && purpose !== "drag" ? "element" : undefined,
    keyboard: purpose === "enter",
    stopSubmission: request.stopSubmission,
    changes: purpose === "drop",
  });
  return { x: spot?.x, y: spot?.y, scrolled: spot?.scrolled, done: isFileInput, ...makeReady(element, request) };
}
