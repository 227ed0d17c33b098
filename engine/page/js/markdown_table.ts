// Tables as markdown, which has no spans: every value must still land in its own column.

export interface Cell {
  readonly text: string;
  readonly isHeader: boolean;
  readonly columnSpan: number;
  /** 0 reaches to the end of the row group. */
  readonly rowSpan: number;
}

export interface Row {
  readonly cells: Cell[];
  /** The element that holds the row. No span reaches beyond it. */
  readonly group: Element | null;
  readonly isInHead: boolean;
}

/** A cell's place in one row; `end` is exclusive. */
interface Slot {
  readonly cell: Cell;
  readonly start: number;
  readonly end: number;
  readonly rowsLeft: number;
  readonly isCopy: boolean;
}

/** Spans and padding may multiply a table's cells by this much, and no more. */
const MAX_GROWTH = 16;
const MAX_REPEATED_CHARS = 200;

export function tableLines(allRows: readonly Row[], maxChars: number): string[] {
  const rows = allRows.filter((row) => row.cells.length > 0);
  if (!rows.some((row) => row.cells.some((cell) => cell.text))) return [];
  const budget = rows.reduce((sum, row) => sum + row.cells.length * MAX_GROWTH, 1000);
  const headCount = countHeadRows(rows);
  const grid = spannedGrid(rows, headCount, budget) ?? rows.map((row) => row.cells.map((cell) => cell.text));
  const width = grid.reduce((widest, texts) => Math.max(widest, texts.length), 0);
  const head = Array.from({ length: width }, () => new Set<string>());
  for (const texts of grid.slice(0, headCount)) {
    for (const [column, text] of texts.entries()) if (text) head[column]?.add(text);
  }
  const lines = [rowLine(head.map((texts) => [...texts].join(" / "))), rowLine(head.map(() => "---"))];
  let length = 0;
  for (const texts of grid.slice(headCount)) {
    if (length > maxChars) break;
    const line = rowLine(texts);
    lines.push(line);
    length += line.length;
  }
  return lines;
}

function rowLine(texts: readonly string[]): string {
  return `|${texts.map((text) => (text ? ` ${text.replaceAll("|", "\\|")} ` : " ")).join("|")}|`;
}

function countHeadRows(rows: readonly Row[]): number {
  const isHead = ({ cells, isInHead }: Row): boolean =>
    isInHead ||
    (cells.some((cell) => cell.isHeader) && cells.every((cell, at) => cell.isHeader || (!at && !cell.text)));
  const firstBodyRow = rows.findIndex((row) => !isHead(row));
  if (firstBodyRow < 0) return 1;
  // A further row belongs to the head only when it divides the columns of the one above.
  let count = Math.min(firstBodyRow, 1);
  while (count < firstBodyRow && rows[count - 1]?.cells.some((cell) => cell.columnSpan > 1)) count++;
  return count;
}

/** Each row's texts by column, or null if that would take more than `budget` cells. */
function spannedGrid(rows: readonly Row[], headCount: number, budget: number): string[][] | null {
  const placed = placeCells(rows, budget);
  if (!placed) return null;
  // A column in which no cell starts holds nothing, which disposes of `colspan="1000"`.
  const starts = [...new Set(placed.flat().map((slot) => slot.start))].sort((a, b) => a - b);
  if (starts.length * rows.length > budget) return null;
  return placed.map((slots, rowIndex) => {
    let next = 0;
    return starts.map((column) => {
      while ((slots[next]?.end ?? Number.POSITIVE_INFINITY) <= column) next++;
      const slot = slots[next];
      if (!slot || slot.start > column || (slot.start < column && rowIndex >= headCount)) return "";
      const isRepeat = slot.isCopy || slot.start < column;
      return isRepeat && slot.cell.text.length > MAX_REPEATED_CHARS ? "" : slot.cell.text;
    });
  });
}

function placeCells(rows: readonly Row[], budget: number): Slot[][] | null {
  const placed: Slot[][] = [];
  let count = 0;
  for (const [index, row] of rows.entries()) {
    const above = rows[index - 1]?.group === row.group ? (placed[index - 1] ?? []) : [];
    const carried = above
      .filter((slot) => slot.rowsLeft !== 1)
      .map((slot): Slot => ({ ...slot, rowsLeft: slot.rowsLeft - 1, isCopy: true }))
      .reverse();
    const slots: Slot[] = [];
    let column = 0;
    for (const cell of row.cells) {
      for (let slot = carried.at(-1); slot && slot.start <= column; slot = carried.at(-1)) {
        slots.push(slot);
        carried.pop();
        column = Math.max(column, slot.end);
      }
      slots.push({ cell, start: column, end: column + cell.columnSpan, rowsLeft: cell.rowSpan, isCopy: false });
      column += cell.columnSpan;
    }
    placed.push(slots.concat(carried.reverse()));
    count += slots.length + carried.length;
    if (count > budget) return null;
  }
  return placed;
}
