// Shadow roots. A closed one is out of a script's reach, so walks collect likely hosts, and C++ looks those up over
// the protocol and hands back the roots it finds.

import { boxOf, firstChildOf, firstElementOf, matches, openRootOf, tagOf, textContentOf } from "./native";

const BUILT_IN_HOSTS: ReadonlySet<string> = new Set(
  "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "),
);
const MAX_SUSPECTS = 5000;
const MAX_REPORTED_AT_ONCE = 200;
const SAMPLES_PER_CUSTOM_TAG = 8;
const MIN_TEXT_PIXELS = 8;

const closedRoots = new WeakMap<Element, ShadowRoot>();
const tagsWithClosedRoots = new Set<string>();
const samplesByTag = new Map<string, number>();
const reported = new WeakSet<Element>();
/** True where the evidence is already in; the others are measured only when C++ asks. */
const suspects = new Map<Element, boolean>();

export function shadowRootOf(element: Element): ShadowRoot | null {
  return openRootOf(element) ?? closedRootOf(element);
}

export function closedRootOf(element: Element): ShadowRoot | null {
  return tagsWithClosedRoots.size === 0 ? null : (closedRoots.get(element) ?? null);
}

export function noteClosedRoots(roots: ShadowRoot[]): void {
  for (const root of roots) {
    closedRoots.set(root.host, root);
    tagsWithClosedRoots.add(tagOf(root.host));
  }
}

/** Walks call this for each rendered element that has no known root. */
export function considerAsHost(element: Element, tag: string): void {
  const isSuspect =
    tag === "span" ? !firstChildOf(element) : BUILT_IN_HOSTS.has(tag) ? isBlank(element) : tag.includes("-");
  if (isSuspect && suspects.size < MAX_SUSPECTS && !suspects.has(element)) suspects.set(element, false);
}

/** For the parent of an element with no computed style, which only happens outside the flat tree. */
export function noteUnslottedChildOf(parent: Element | null): void {
  if (!parent || suspects.size >= MAX_SUSPECTS) return;
  const tag = tagOf(parent);
  if (BUILT_IN_HOSTS.has(tag) || tag.includes("-")) suspects.set(parent, true);
}

export function takePossibleClosedHosts(): Element[] {
  const hosts: Element[] = [];
  for (const [element, isProven] of suspects) {
    if (hosts.length === MAX_REPORTED_AT_ONCE) break;
    if (reported.has(element) || shadowRootOf(element) || !(isProven || mayHideRoot(element))) continue;
    reported.add(element);
    hosts.push(element);
  }
  suspects.clear();
  return hosts;
}

function isBlank(element: Element): boolean {
  return !firstElementOf(element) && !textContentOf(element)?.trim();
}

function mayHideRoot(element: Element): boolean {
  const tag = tagOf(element);
  if (!tag.includes("-") || !matches(element, ":defined")) return isBlank(element) && hasUnexplainedSize(element);
  if (tagsWithClosedRoots.has(tag)) return true;
  // Elements of one class behave alike, and some pages have thousands with no root at all.
  const samples = samplesByTag.get(tag) ?? 0;
  samplesByTag.set(tag, samples + 1);
  return samples < SAMPLES_PER_CUSTOM_TAG;
}

/** Whether an empty element takes up room that its own style does not account for. */
function hasUnexplainedSize(element: Element): boolean {
  const box = boxOf(element);
  if (box.width < MIN_TEXT_PIXELS || box.height < MIN_TEXT_PIXELS) return false;
  const style = getComputedStyle(element);
  const padding = Number.parseFloat(style.paddingTop) + Number.parseFloat(style.paddingBottom);
  if (box.height - padding < MIN_TEXT_PIXELS || style.backgroundImage !== "none") return false;
  if (Number.parseFloat(style.minHeight) >= box.height - padding) return false;
  if (String(element.computedStyleMap().get("height")) !== "auto") return false;
  return ["::before", "::after"].every((pseudo) => getComputedStyle(element, pseudo).content === "none");
}
