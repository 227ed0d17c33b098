// What the control that was aimed at holds once its input is over.
import { controlFor, lastAim } from "./aim";
import { checkedState } from "./aria";
import { Refusal } from "./bridge";
import { nextFrame } from "./changes";
import { describe } from "./describe";
import { flatParent, focusedElement } from "./dom";
import { chosenOptions, type Held, heldBy, passesOn } from "./editing";
import { editorOf } from "./editors";
import { follow } from "./late_changes";
import { isFrame } from "./legibility";
import { locateOne } from "./locate";
import { attributeOf, isConnected, matches, tagOf } from "./native";
import { finishWatch, type Outcome, releaseKeyboard, rememberedElement } from "./watch";

const MIN_LINES_IN_VIEW = 5;

interface Entered extends Held {
  /** The page shows that it took the whole text, although the field does not hold it. */
  tookAll: boolean;
  /** The frame that has taken the focus, and so may have had the text. */
  strayedTo?: string;
}

/** The control that the page has rebuilt `element` as: one with its id or name, or else the one that `find` gives. */
function successorOf(element: Element, find?: () => Element | null): Element {
  if (isConnected(element)) return element;
  const keys = ["id", "name", "value"].filter((key) => attributeOf(element, key));
  const same = keys.map((key) => `[${key}="${CSS.escape(attributeOf(element, key) ?? "")}"]`).join("");
  const [successor, other] = keys.includes("id") || keys.includes("name") ? document.querySelectorAll(same) : [];
  return successor && !other ? successor : (find?.() ?? element);
}

/** An input keeps its last state when it is removed, which is surer than whatever the selector matches by now. */
function locatedAgain(element: Element): Element | null {
  const locator = lastAim()?.locator;
  if (!locator || locator.by === "ref" || matches(element, "input")) return null;
  try {
    return controlFor(locateOne(locator), "check");
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

function followUp(element: Element, read: (control: Element) => string | undefined, isPlainText = false): void {
  const name = lastAim()?.locator.shown ?? "";
  follow(element, { name, read: () => read(successorOf(element)), isPlainText });
}

/** A field for tags takes each one away at its comma, and shows it beside itself. */
function madeTags(field: Element, text: string, value: string): boolean {
  const tags = text.split(/[,;]/).map((tag) => tag.trim().toLowerCase());
  if (tags.length < 2 || value.trim() !== "") return false;
  let holder = field;
  for (let level = 0; level < 3; level++) holder = flatParent(holder) ?? holder;
  const walker = Document.prototype.createTreeWalker.call(document, holder, NodeFilter.SHOW_TEXT);
  const missing = new Set(tags.filter(Boolean));
  if (missing.size === 0) return false;
  while (missing.size > 0 && walker.nextNode()) missing.delete((walker.currentNode as Text).data.trim().toLowerCase());
  return missing.size === 0;
}

function drawsEndOf(text: string, drawn: string): boolean {
  const [whole = "", part = ""] = [text, drawn].map((words) => words.replace(/\s+/g, ""));
  return part !== "" && drawn.split("\n").length >= MIN_LINES_IN_VIEW && whole.endsWith(part);
}

async function entered(element: Element): Promise<Entered> {
  const isEditor = editorOf(element) !== null;
  if (isEditor) await nextFrame(100);
  const field = successorOf(element, focusedElement);
  const held = heldBy(field);
  const { mode, text = "" } = lastAim()?.entry ?? {};
  const value = held.value ?? "";
  const focused = focusedElement();
  const tookAll = isEditor
    ? drawsEndOf(text, value)
    : madeTags(field, text, value) || (mode !== "fill" && passesOn(field, focused));
  // An editor draws other lines as it scrolls.
  if (!isEditor) followUp(field, (control) => heldBy(control).value, !held.secret);
  const frame = focused && isFrame(tagOf(focused)) ? describe(focused) : undefined;
  return { ...held, tookAll, strayedTo: document.hasFocus() ? frame : "another frame" };
}

/** Keys that follow, such as Enter, may rightly move the focus. */
export async function afterTyping(): Promise<{ held?: Entered; diverted?: string }> {
  const element = rememberedElement();
  return { diverted: releaseKeyboard(), held: element ? await entered(element) : undefined };
}

type Finished = Outcome & { held?: Entered; chosen?: string[]; checked?: boolean | "mixed" };

/** Ends an action, with the state of its element that `report` names. */
export async function finish({ report }: { report?: string }): Promise<Finished> {
  const element = rememberedElement();
  const outcome = await finishWatch();
  if (!element || !report) return outcome;
  if (report === "held") return { ...outcome, held: await entered(element) };
  if (report === "chosen") {
    followUp(element, (control) => chosenOptions(control)?.join());
    return { ...outcome, chosen: chosenOptions(successorOf(element)) };
  }
  const box = successorOf(element, () => locatedAgain(element));
  const checked = checkedState(box);
  if (checked === lastAim()?.checked) followUp(box, (control) => String(checkedState(control)));
  return { ...outcome, checked };
}
