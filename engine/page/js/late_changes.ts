// Follows the controls that actions have set, and reports any that the page changes afterwards.
import { isWithin } from "./dom";
import { report } from "./report";

const FOLLOW_MS = 5000;
/** A script that sets a value fires no event, so looking is the only way to know. */
const LOOK_EVERY_MS = 40;
const MAX_COMPARED_CHARS = 200;

interface Followed {
  readonly name: string;
  /** Gives undefined once the control has gone. */
  readonly read: () => string | undefined;
  /** Whether C++ may see the value, to tell a change from mere formatting. */
  readonly isPlainText: boolean;
}

const followed = new Map<Element, Followed & { was: string | undefined; until: number }>();
let timer: number | undefined;

export function follow(element: Element, control: Followed): void {
  followed.set(element, { ...control, was: control.read(), until: performance.now() + FOLLOW_MS });
  timer ??= setInterval(look, LOOK_EVERY_MS);
}

/** For when an input is about to change `element`, or without one anything at all. */
export function stopFollowing(element?: Element | null): void {
  look();
  for (const known of followed.keys()) if (!element || isWithin(known, element)) followed.delete(known);
}

function look(): void {
  for (const [element, { name, read, isPlainText, was, until }] of followed) {
    const now = read();
    if (now !== was || performance.now() > until) followed.delete(element);
    if (now === was || now === undefined || was === undefined) continue;
    const isComparable = isPlainText && was.length + now.length <= 2 * MAX_COMPARED_CHARS;
    report({ changedField: name, ...(isComparable ? { was, now } : {}) });
  }
  if (followed.size > 0) return;
  clearInterval(timer);
  timer = undefined;
}
