// The record (row, list item or card) that an element acts on. Un-keyed lists reuse an element for another record,
// and then only the record's leading text tells the two apart.

import { flatChildren, flatParent } from "./dom";
import { normalizeSpace } from "./name";
import {
  attributeOf,
  ELEMENT_NODE,
  firstElementOf,
  hasAttribute,
  matches,
  nextElementOf,
  nodeTypeOf,
  previousElementOf,
  TEXT_NODE,
  tagOf,
} from "./native";

export interface PageRecord {
  readonly holder: WeakRef<Element>;
  readonly lead: string;
  /** More of its text, kept if another record beside it has the same lead, or there is none to compare with. */
  readonly detail?: readonly string[];
}

const MAX_LEVELS = 8;
const MAX_SIBLINGS = 200;
const MAX_LEAD_CHARS = 120;
const MAX_ELEMENTS_IN_LEAD = 60;
const MAX_CHILDREN_FOR_HEADING = 4;

const RECORD_TAGS: ReadonlySet<string> = new Set(["li", "tr", "article"]);
const RECORD_ROLES: ReadonlySet<string | null> = new Set(["listitem", "row", "article", "treeitem"]);
const CARD_TAGS: ReadonlySet<string> = new Set([
  "div",
  "section",
  "form",
  "fieldset",
  "dialog",
  "details",
  "label",
  "p",
]);
const CARD_CLASS = /(?:^|[\s_-])(?:card|item)(?:\s|$)/i;
const ROWS = "li, tr, [role=listitem], [role=row], .item";
const HEADER_ROWS = "tr:not(:has(> td)), [role=row]:has(> [role=columnheader])";
/** Their text is an action or a value, and the same in every record or changed by using it. */
const NOT_LEADING = `button, select, textarea, output, script, style, svg, template, [role=button], [role=status],
  [role=timer], [contenteditable], a[href="#"], a[href^="javascript:"]`;

/** Remembers what it looks up, so it must not be kept while the page runs. */
export class RecordFinder {
  private readonly records = new Map<Element, PageRecord | null>();
  private readonly leads = new Map<Element, string>();
  private readonly leadCounts = new Map<Element, Map<string, number>>();

  /** A record that says no more than the element's own name, such as a menu's item, is passed over. */
  recordOf(element: Element, name: string): PageRecord | null {
    let holder = flatParent(element);
    for (let level = 0; holder && level < MAX_LEVELS; level++, holder = flatParent(holder)) {
      let record = this.records.get(holder);
      if (record === undefined) {
        const lead = isRecord(holder) ? this.leadOf(holder) : "";
        const detail = lead && (isOnlyRow(holder) || this.isShared(lead, holder)) ? detailOf(holder) : undefined;
        record = lead ? { holder: new WeakRef(holder), lead, detail } : null;
        this.records.set(holder, record);
      }
      if (record && record.lead !== name) return record;
    }
    return null;
  }

  /** The present lead of an element that was a record earlier, even if it no longer looks like one. */
  leadOf(holder: Element): string {
    const lead = this.leads.get(holder) ?? leadOf(holder);
    this.leads.set(holder, lead);
    return lead;
  }

  private isShared(lead: string, holder: Element): boolean {
    const list = flatParent(holder) ?? holder;
    let counts = this.leadCounts.get(list);
    if (!counts) {
      counts = new Map();
      this.leadCounts.set(list, counts);
      let sibling = firstElementOf(list);
      for (let seen = 0; sibling && seen < MAX_SIBLINGS; seen++, sibling = nextElementOf(sibling)) {
        if (tagOf(sibling) !== tagOf(holder)) continue;
        const other = this.leadOf(sibling);
        counts.set(other, (counts.get(other) ?? 0) + 1);
      }
    }
    return (counts.get(lead) ?? 0) > 1;
  }
}

/** The first pieces of a record's text. */
function detailOf(holder: Element): string[] {
  return readText(holder, true).split("\n").map(normalizeSpace).filter(Boolean);
}

/** A message may come and go in a record, but text that takes the place of other text makes it another. */
export function keepsDetail({ detail }: PageRecord, holder: Element): boolean {
  if (!detail) return true;
  const now = detailOf(holder);
  return detail.every((piece) => now.includes(piece)) || now.every((piece) => detail.includes(piece));
}

function isOnlyRow(holder: Element): boolean {
  const isPeer = (other: Element | null): boolean =>
    other !== null && tagOf(other) === tagOf(holder) && !matches(other, HEADER_ROWS);
  return !isPeer(previousElementOf(holder)) && !isPeer(nextElementOf(holder)) && matches(holder, ROWS);
}

function isRecord(element: Element): boolean {
  const tag = tagOf(element);
  if (RECORD_TAGS.has(tag) || RECORD_ROLES.has(attributeOf(element, "role"))) return true;
  if (!CARD_TAGS.has(tag) && !tag.includes("-")) return false;
  if (CARD_CLASS.test(attributeOf(element, "class") ?? "") || hasAttribute(element, "data-id")) return true;
  if (headingOf(element)) return true;
  // Sections of a layout have ids of their own or differ in shape; records come from one template.
  const shape = shapeOf(element);
  return [previousElementOf(element), nextElementOf(element)].some((other) => other && shapeOf(other) === shape);
}

function shapeOf(element: Element): string {
  const firstClass = attributeOf(element, "class")?.split(" ", 1)[0] ?? "";
  let shape = `${tagOf(element)}.${firstClass}#${attributeOf(element, "id")?.replace(/[\d_-].*/, "") ?? ""}`;
  let child = firstElementOf(element);
  for (let count = 0; child && count < 3; count++, child = nextElementOf(child)) shape += ` ${tagOf(child)}`;
  return shape;
}

/** An `h1` heads the page, not a record. */
function headingOf(element: Element): Element | null {
  let child = firstElementOf(element);
  for (let count = 0; child && count < MAX_CHILDREN_FOR_HEADING; count++, child = nextElementOf(child)) {
    if (/^h[2-6]$/.test(tagOf(child))) return child;
  }
  return null;
}

function leadOf(holder: Element): string {
  const key = attributeOf(holder, "data-id") ?? attributeOf(holder, "data-key") ?? "";
  return normalizeSpace(`${readText(headingOf(holder) ?? holder, false)} ${key}`).slice(0, MAX_LEAD_CHARS);
}

/**
 * Reads up to the end of the element that holds the first word, or else on, with a line for each text node. Hidden text
 * counts, so hiding changes nothing.
 */
function readText(start: Element, readOn: boolean): string {
  let lead = "";
  let elementsLeft = MAX_ELEMENTS_IN_LEAD;
  let hasWord = false;
  const read = (element: Element): boolean => {
    for (const child of flatChildren(element)) {
      const type = nodeTypeOf(child);
      if (type === TEXT_NODE) {
        const text = (child as Text).data.replace(/\s+/g, " ");
        lead += readOn ? `${text}\n` : text;
        hasWord ||= !readOn && /\p{L}/u.test(text);
      } else if (type === ELEMENT_NODE) {
        const inner = child as Element;
        if (--elementsLeft < 0 || (hasWord && /^(?:ul|ol|div|p)$/.test(tagOf(inner)))) return true;
        if (matches(inner, NOT_LEADING) ? hasWord : read(inner)) return true;
      }
      if (lead.length > MAX_LEAD_CHARS * 2) return true;
    }
    return hasWord;
  };
  read(start);
  return lead;
}
