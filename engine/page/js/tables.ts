// Tells tables of data from tables that only arrange a page.

import { attributeOf, isHtml, selectFirst } from "./native";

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
