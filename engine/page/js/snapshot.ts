// A snapshot of one document as rows, which C++ joins across frames, filters and renders.

import { flatParent, focusedElement, isWithin } from "./dom";
import { Namer } from "./name";
import { attributeOf, boxOf, matches, selectAll, tagOf } from "./native";
import type { OutlineNode } from "./outline";
import { outlineOf } from "./outline_builder";
import { RefIssuer } from "./refs";
import { roleOf } from "./role";

export { noteListeners } from "./listeners";

export type SnapshotRow = [
  depth: number,
  role: string,
  name: string,
  ref: number,
  flags: number,
  value?: string,
  states?: string,
  url?: string,
];

const INTERACTIVE = 1;
const IN_VIEWPORT = 2;
const FRAME = 4;
/** Deeper rows are flattened, or indentation would grow with the square of the page. */
const MAX_DEPTH = 60;
const MAX_URL_CHARS = 2000;

export function snapshotOf(root: Element, options: { urls: boolean }): SnapshotRow[] {
  const start = partNotInert(root);
  if (!start) return [];
  const namer = new Namer();
  const refs = new RefIssuer(namer);
  const viewport = new Viewport();
  const rows: SnapshotRow[] = [];
  const pending = outlineOf(start, namer)
    .map((node): [OutlineNode, number] => [node, 0])
    .reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, depth] = next;
    const { element, role, name, isNamedByText } = node;
    const ref = node.hasRef ? refs.refFor(element, { role: role || roleOf(element), name, isNamedByText }) : 0;
    const flags =
      (node.isInteractive ? INTERACTIVE : 0) |
      (viewport.shows(element) ? IN_VIEWPORT : 0) |
      (role === "iframe" ? FRAME : 0);
    const row: SnapshotRow = [depth, role || "generic", name, ref, flags];
    const extras = [node.value ?? "", node.states.join(" "), options.urls && node.isInteractive ? urlOf(element) : ""];
    row.push(...extras.slice(0, extras.findLastIndex(Boolean) + 1));
    rows.push(row);
    for (const child of node.children.reverse()) pending.push([child, Math.min(depth + 1, MAX_DEPTH)]);
  }
  return rows;
}

/** While a modal dialog is open, nothing outside it can be used. */
function partNotInert(root: Element): Element | null {
  let modal = focusedElement();
  while (modal && !matches(modal, "dialog:modal")) modal = flatParent(modal);
  modal ??= [...selectAll(document, "dialog:modal")].at(-1) ?? null;
  if (!modal || isWithin(root, modal)) return root;
  return isWithin(modal, root) ? modal : null;
}

function urlOf(element: Element): string {
  const href = attributeOf(element, "href");
  const url = href === null ? null : URL.parse(href, element.baseURI);
  return url && !/^(?:javascript|data):$/.test(url.protocol) ? url.href.slice(0, MAX_URL_CHARS) : "";
}

class Viewport {
  private readonly width = innerWidth;
  private readonly height = innerHeight;
  /** One block holds many runs of text. */
  private readonly known = new Map<Element, boolean>();

  shows(element: Element): boolean {
    let isShown = this.known.get(element);
    if (isShown === undefined) {
      const { top, left, bottom, right } = boxOf(drawnAs(element));
      isShown = bottom > 0 && top < this.height && right > 0 && left < this.width;
      this.known.set(element, isShown);
    }
    return isShown;
  }
}

function drawnAs(element: Element): Element {
  return (tagOf(element) === "option" && element.closest("select")) || element;
}
