// Refs: numbers that stand for an element for as long as it stays what it was.

import { focusedElement, isWithin } from "./dom";
import { Namer, normalizeSpace } from "./name";
import { attributeOf, isConnected } from "./native";
import { keepsDetail, type PageRecord, RecordFinder } from "./records";
import { roleOf } from "./role";
import { shownValue } from "./value";

/** What an element was when it got its ref. */
export interface Identity {
  readonly role: string;
  readonly name: string;
  /** Set for an element whose role gives it no name, but which was shown under its text. */
  readonly isNamedByText: boolean;
}

interface Entry {
  readonly ref: number;
  readonly element: WeakRef<Element>;
  readonly href: string | null;
  identity: Identity;
  record: PageRecord | null;
}

const MIN_ENTRIES_TO_SWEEP = 10_000;

const entriesByRef = new Map<number, Entry>();
const entriesByElement = new WeakMap<Element, Entry>();
let upcomingRef = 1;
let sweepAt = MIN_ENTRIES_TO_SWEEP;

/** Never goes back, since that would reuse numbers. */
export function setNextRef(n: number): void {
  upcomingRef = Math.max(upcomingRef, n);
}

export function nextRef(): number {
  return upcomingRef;
}

export function refFor(element: Element): number {
  const namer = new Namer();
  const role = roleOf(element);
  return new RefIssuer(namer).refFor(element, { role, name: namer.nameOf(element, role), isNamedByText: false });
}

/** Undefined when the ref is unknown or stale. */
export function elementOf(ref: number): Element | undefined {
  const entry = entriesByRef.get(ref);
  const element = entry?.element.deref();
  if (!entry || !element || !isConnected(element)) return undefined;
  return new RefIssuer(new Namer()).stillHolds(entry, element, null) ? element : undefined;
}

/** Hands out many refs with shared look-ups, so it must not be kept while the page runs. */
export class RefIssuer {
  private readonly records = new RecordFinder();

  constructor(private readonly namer: Namer) {}

  refFor(element: Element, identity: Identity): number {
    const known = entriesByElement.get(element);
    if (known && this.stillHolds(known, element, identity)) {
      if (identity.isNamedByText) known.identity = identity;
      return known.ref;
    }
    if (known) entriesByRef.delete(known.ref);
    // Dragging is meant to move an element to another record.
    const isPlaceless = identity.role === "heading" || (identity.name && attributeOf(element, "draggable") === "true");
    const entry: Entry = {
      ref: upcomingRef++,
      element: new WeakRef(element),
      href: attributeOf(element, "href"),
      identity,
      record: isPlaceless ? null : this.records.recordOf(element, identity.name),
    };
    entriesByRef.set(entry.ref, entry);
    entriesByElement.set(element, entry);
    if (entriesByRef.size >= sweepAt) forgetCollectedElements();
    return entry.ref;
  }

  /** `present` saves working out the element's identity again. */
  stillHolds(entry: Entry, element: Element, present: Identity | null): boolean {
    const { role, name, isNamedByText } = entry.identity;
    if (role !== (present?.role ?? roleOf(element)) || entry.href !== attributeOf(element, "href")) return false;
    const presentName =
      present?.isNamedByText === isNamedByText
        ? present.name
        : this.namer.nameOf(element, isNamedByText ? "button" : role);
    return name === presentName && this.isInSameRecord(entry, element);
  }

  private isInSameRecord(entry: Entry, element: Element): boolean {
    if (!entry.record) return true;
    const holder = entry.record.holder.deref();
    if (!holder || !isWithin(element, holder)) {
      return this.records.recordOf(element, entry.identity.name)?.lead === entry.record.lead;
    }
    const lead = this.records.leadOf(holder);
    if (lead === entry.record.lead) return keepsDetail(entry.record, holder);
    if (!echoesTyping(element, entry.identity.role, lead)) return false;
    entry.record = { holder: entry.record.holder, lead };
    return true;
  }
}

/** Whether a record's lead changed only because it is bound to the field being typed in. */
function echoesTyping(element: Element, role: string, lead: string): boolean {
  const value = element === focusedElement() ? shownValue(element, role) : undefined;
  if (value === undefined) return false;
  const typed = normalizeSpace(value).slice(0, 40);
  // Some bindings lag a key behind the field.
  return (typed !== "" && lead.includes(typed)) || typed.startsWith(lead);
}

function forgetCollectedElements(): void {
  for (const [ref, entry] of entriesByRef) if (!entry.element.deref()) entriesByRef.delete(ref);
  sweepAt = Math.max(MIN_ENTRIES_TO_SWEEP, entriesByRef.size * 2);
}
