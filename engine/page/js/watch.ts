// Watches one input as it arrives: whether it lands on its element, and what it sets off.
import { nextTask } from "./changes";
import { COPY_EVENT } from "./copy_event";
import { describe } from "./describe";
import { focusedElement } from "./dom";
import { takesTextFor } from "./editing";
import { stopFollowing } from "./late_changes";
import { isConnected, matches, rootNodeOf } from "./native";
import { type PointerOutcome, watchPointer } from "./pointer_watch";
import { report } from "./report";
import { allowSubmissions, guardSubmissions } from "./submission_guard";

export interface WatchOptions {
  /** "element": pointer input must land on the remembered element. "elsewhere": none may land in this document. */
  pointer?: "element" | "elsewhere";
  /** Keys and text must go to the remembered element. */
  keyboard?: boolean;
  /** Stops any form submission from now on, so that it can be held for approval. */
  stopSubmission?: boolean;
  /** Notes whether the page changes at all. */
  changes?: boolean;
}

export interface Outcome extends PointerOutcome {
  /** What had taken the focus when text arrived. The page was kept from seeing the text. */
  diverted?: string;
  dropped?: boolean;
  unchanged?: boolean;
  stoppedSubmission?: boolean;
  copied?: string;
}

interface Watch {
  readonly stop: AbortController;
  readonly outcome: Outcome;
  keyboard?: boolean;
  /** The page changed before any pointer event was seen. */
  reacted?: boolean;
}

let remembered: Element | null = null;
let watching: Watch | undefined;
let copied: string | undefined;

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

for (const type of ["pointerdown", "keydown", "beforeinput"]) addEventListener(type, noteInput, { capture: true });

function noteInput(event: Event): void {
  if (!event.isTrusted) return;
  const commits = event.type === "pointerdown" || /^(?:Enter|Escape)$/.test((event as KeyboardEvent).key);
  stopFollowing(commits ? null : focusedElement());
  // Input that nothing watches has been approved, or is a person's.
  if (!watching) allowSubmissions();
}

/** Later calls of the same command refer to this element. */
export function remember(element: Element | null): void {
  remembered = element;
}

export function rememberedElement(): Element | null {
  return remembered;
}

/** Calls `note` when the page changes, until the function that it gives is called. */
function watchChanges(near: Element, note: () => void, signal: AbortSignal): () => void {
  const observer = new MutationObserver(note);
  for (const root of [document, rootNodeOf(near), near.shadowRoot ?? near]) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }
  signal.addEventListener("abort", () => observer.disconnect());
  addEventListener("input", note, { capture: true, signal });
  return () => observer.disconnect();
}

function watchDrop(target: Element, { outcome, stop: { signal } }: Watch): void {
  // What is drawn on a canvas cannot be seen from here.
  outcome.unchanged = runsCallbacks && !matches(target, "canvas") && !document.querySelector("canvas");
  const note = (): void => {
    outcome.unchanged = false;
  };
  watchChanges(target, note, signal);
  addEventListener("scroll", note, { capture: true, signal });
}

function watchClick(target: Element | null, watch: Watch): void {
  const { signal } = watch.stop;
  watch.outcome.unseen = target !== null && runsCallbacks;
  const stopLooking = target && watchChanges(target, () => Object.assign(watch, { reacted: true }), signal);
  watchPointer(target, watch.outcome, signal, () => stopLooking?.());
}

function watchKeyboard(field: Element, watch: Watch): void {
  const { outcome } = watch;
  const check = (event: Event): void => {
    if (!event.isTrusted || !watch.keyboard) return;
    const focused = focusedElement();
    if (!takesTextFor(field, focused))
      outcome.diverted ??= focused && !matches(focused, "body") ? describe(focused) : "the page itself";
    if (outcome.diverted) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  // The page's own handler of each may move the focus before the next.
  for (const type of ["keydown", "beforeinput", "textInput"])
    addEventListener(type, check, { capture: true, signal: watch.stop.signal });
}

/** Lets keys go wherever the focus is, and says where earlier ones were kept from going. */
export function releaseKeyboard(): string | undefined {
  if (watching) watching.keyboard = false;
  return watching?.outcome.diverted;
}

export function startWatch({ pointer, keyboard, stopSubmission, changes }: WatchOptions): void {
  stopWatch();
  const watch: Watch = { stop: new AbortController(), outcome: {}, keyboard };
  const { outcome, stop } = watch;
  watching = watch;
  if (pointer) watchClick(pointer === "element" ? remembered : null, watch);
  if (keyboard && remembered) watchKeyboard(remembered, watch);
  if (changes && remembered) watchDrop(remembered, watch);
  addEventListener("drop", () => Object.assign(outcome, { dropped: true }), { capture: true, signal: stop.signal });
  if (stopSubmission) guardSubmissions(() => noteStoppedSubmission(watch));
  else allowSubmissions();
}

function noteStoppedSubmission(watch: Watch): void {
  // A page that tries again and again gets one hold for each input.
  if (watching !== watch && !watch.outcome.stoppedSubmission) report({ stoppedSubmission: true });
  watch.outcome.stoppedSubmission = true;
}

function endWatch(): void {
  watching?.stop.abort();
  watching = undefined;
}

/** For an input whose outcome nobody will ask for. */
export function stopWatch(): void {
  if (watching?.outcome.stoppedSubmission) report({ stoppedSubmission: true });
  endWatch();
}

/** An approved script may submit forms and change fields as it likes. */
export function standAside(): void {
  allowSubmissions();
  stopFollowing();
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
  // Some pages take every pointer event for themselves, before any other listener. Then only the signs are left.
  if (outcome.unseen && watching?.reacted && remembered)
    outcome.unseen = isConnected(remembered) && !matches(remembered, ":hover, :focus-within");
  endWatch();
  return outcome;
}
