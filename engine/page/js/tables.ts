// Tells tables of data from tables that only arrange a page, and reads the values that their cells keep in fields.

import { holdsSecret } from "./legibility";
import { attributeOf, closest, isHtml, selectFirst } from "./native";

const CELLS = "td, th, [role=cell], [role=gridcell]";
const SHOWS_NO_VALUE = /^(?:button|checkbox|color|file|hidden|image|radio|range|reset|submit)$/;

/** What a field in a table shows, which is then its cell's content. Undefined for any other element. */
export function cellValue(element: Element, tag: string): string | undefined {
  if ((tag !== "input" && tag !== "textarea" && tag !== "select") || !closest(element, CELLS)) return undefined;
  if (tag === "select") {
    const { multiple, size, selectedOptions } = element as HTMLSelectElement;
    return multiple || size > 1 ? undefined : (selectedOptions[0]?.label ?? "");
  }
  const { type, value } = element as HTMLInputElement;
  return SHOWS_NO_VALUE.test(type) || holdsSecret(element) ? undefined : value;
}

export function isDataTable(table: HTMLTableElement): boolean {
  if (!isHtml(table)) return false;
  const role = attributeOf(table, "role");
  if (role === "presentation" || role === "none") return false;
  const rows = [...table.rows];
  if (table.caption || table.tHead) return true;
  if (rows.some((row) => [...row.cells].some((cell) => cell.localName === "th"))) return true;
  if (rows.length < 2 || rows.every((row) => row.cells.length < 2)) return false;
  return !selectFirst(table, "table, h1, h2, h3, pre, blockquote");
}
