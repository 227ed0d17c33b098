// Watches one input as it arrives: whether it lands on its element, and what it sets off.
import { nextTask } from "./changes";
import { COPY_EVENT } from "./copy_event";
import { describe } from "./describe";
import { boxOf, closest, isConnected, matches, rootNodeOf, tagOf } from "./native";
import { elementAt, reaches } from "./pointing";

const POINTER_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];

export interface WatchOptions {
  /** "element": pointer input must land on the remembered element. "elsewhere": none may land in this document. */
  pointer?: "element" | "elsewhere";
  /** Stops any form submission, so that it can be held for approval. */
  stopSubmission?: boolean;
  /** Notes whether the page changes at all. */
  changes?: boolean;
}

export interface Outcome {
  /** What the pointer landed on instead. The page was kept from seeing it. */
  missed?: string;
  /** The element was pressed, but moved away, was disabled or was replaced before the release. */
  slipped?: boolean;
  /** No pointer event came at all. */
  unseen?: boolean;
  dropped?: boolean;
  unchanged?: boolean;
  stoppedSubmission?: boolean;
  copied?: string;
}

let remembered: Element | null = null;
let watching: { stop: AbortController; outcome: Outcome } | undefined;
let copied: string | undefined;
let stopped: { form: HTMLFormElement; resume: () => void } | undefined;

/** False in a sandboxed document, where no listener or timer runs, not even ours. */
export const runsCallbacks: boolean = ((): boolean => {
  let ran = false;
  const probe = new Text();
  probe.addEventListener("probe", () => {
    ran = true;
  });
  probe.dispatchEvent(new Event("probe"));
  return ran;
})();

addEventListener(COPY_EVENT, (event) => {
  copied = String((event as CustomEvent).detail).slice(0, 1e6);
});
addEventListener("copy", (event) => {
  if (!event.isTrusted) return;
  copied = (event.defaultPrevented ? event.clipboardData?.getData("text/plain") : String(getSelection()))?.slice(
    0,
    1e6,
  );
});

/** Later calls of the same command refer to this element. */
export function remember(element: Element | null): void {
  remembered = element;
}

export function rememberedElement(): Element | null {
  return remembered;
}

/** An element that vanishes or opens something over itself has acted on the press, as menus do. */
function losesClick(target: Element, pressedAt: DOMRect, releasedOn: Element | null): boolean {
  if (!isConnected(target))
    return !!releasedOn && !!closest(releasedOn, CSS.escape(tagOf(target)))?.isEqualNode(target);
  const now = boxOf(target);
  const moved = now.width > 0 && (now.x !== pressedAt.x || now.y !== pressedAt.y);
  return matches(target, ":disabled") || (moved && !(releasedOn && reaches(releasedOn, target)));
}

function watchChanges(near: Element, outcome: Outcome, signal: AbortSignal): void {
  // What is drawn on a canvas cannot be seen from here.
  outcome.unchanged = runsCallbacks && !matches(near, "canvas") && !document.querySelector("canvas");
  const note = (): void => {
    outcome.unchanged = false;
  };
  const observer = new MutationObserver(note);
  for (const root of [document, rootNodeOf(near), near.shadowRoot ?? near]) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }
  signal.addEventListener("abort", () => observer.disconnect());
  for (const type of ["input", "scroll"]) addEventListener(type, note, { capture: true, signal });
}

function watchPointer(target: Element | null, outcome: Outcome, signal: AbortSignal): void {
  let pressedAt: DOMRect | undefined;
  outcome.unseen = target !== null && runsCallbacks;
  const check = (event: Event): void => {
    if (!event.isTrusted) return;
    if (!pressedAt && !outcome.missed) {
      const hit = elementAt(event as MouseEvent);
      outcome.unseen = false;
      if (target && hit && reaches(hit, target)) pressedAt = boxOf(target);
      else outcome.missed = hit ? describe(hit) : "nothing";
    } else if (target && pressedAt && event.type === "pointerup") {
      outcome.slipped ??= losesClick(target, pressedAt, elementAt(event as MouseEvent));
    }
    if (outcome.missed) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of POINTER_EVENTS) addEventListener(type, check, { capture: true, signal });
}

function watchSubmission(outcome: Outcome, signal: AbortSignal): void {
  const stop = (event: Event, form: HTMLFormElement, resume: () => void): void => {
    event.preventDefault();
    event.stopImmediatePropagation();
    outcome.stoppedSubmission = true;
    stopped = { form, resume };
  };
  const onSubmit = (event: Event): void => {
    const form = event.target as HTMLFormElement;
    stop(event, form, () => HTMLFormElement.prototype.requestSubmit.call(form, (event as SubmitEvent).submitter));
  };
  addEventListener("submit", onSubmit, { capture: true, signal });
  // `form.submit()` fires no submit event, and one inside a shadow root does not reach the window.
  const onNavigate = (event: NavigateEvent): void => {
    const source = event.sourceElement;
    const form = source instanceof HTMLFormElement ? source : (source as HTMLButtonElement | null)?.form;
    if (form) stop(event, form, () => HTMLFormElement.prototype.submit.call(form));
  };
  navigation.addEventListener("navigate", onNavigate, { signal });
}

export function startWatch({ pointer, stopSubmission, changes }: WatchOptions): void {
  stopWatch();
  const stop = new AbortController();
  const outcome: Outcome = {};
  watching = { stop, outcome };
  if (pointer) watchPointer(pointer === "element" ? remembered : null, outcome, stop.signal);
  if (stopSubmission) watchSubmission(outcome, stop.signal);
  if (changes && remembered) watchChanges(remembered, outcome, stop.signal);
  addEventListener("drop", () => Object.assign(outcome, { dropped: true }), { capture: true, signal: stop.signal });
}

export function stopWatch(): void {
  watching?.stop.abort();
  watching = undefined;
}

/** Text that the page has copied since this was last asked. */
export function takeCopied(): string | undefined {
  const text = copied;
  copied = undefined;
  return text;
}

/** Ends the watch once the tasks that the input queued have run. */
export async function finishWatch(): Promise<Outcome> {
  if (runsCallbacks) await nextTask();
  const outcome = { ...watching?.outcome, copied: takeCopied() };
  stopWatch();
  return outcome;
}

/** The form whose submission was last stopped, if it is still there. */
export function stoppedForm(): Element | null {
  return stopped && isConnected(stopped.form) ? stopped.form : null;
}

export function resumeSubmission(): void {
  stopped?.resume();
  stopped = undefined;
}
