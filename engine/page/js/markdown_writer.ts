// Lays out markdown lines: the gaps between blocks, and the prefixes of the lists and quotes that hold them.

import { fenceFor } from "./markdown_escape";
import { type Mark, type Piece, renderLine, sharedMarks } from "./markdown_line";

type Gap = "none" | "hard break" | "line" | "blank line";

interface Container {
  /** Begins its first line, as `indent` begins the others. */
  readonly marker: string;
  readonly indent: string;
  isStarted: boolean;
}

/** Deeper nesting is flattened, or prefixes would grow with the square of the page. */
const MAX_CONTAINERS = 12;

export class MarkdownWriter {
  /** About how many characters have been written. */
  length = 0;
  private readonly out: string[] = [];
  private readonly containers: Container[] = [];
  private pieces: Piece[] = [];
  private gap: Gap = "none";
  private spacePending = false;
  private lineMarker = "";

  /** With a `joiner` everything goes on one line, as a heading or a table cell needs. */
  constructor(private readonly joiner: string | null = null) {}

  get isOneLine(): boolean {
    return this.joiner !== null;
  }

  finish(): string {
    this.endLine();
    return this.out.join("");
  }

  space(): void {
    this.spacePending = true;
  }

  inline(text: string, kind: Piece["kind"], marks: readonly Mark[]): void {
    const last = this.pieces.at(-1);
    const hasSameMarks = last?.marks.length === marks.length && sharedMarks(last.marks, marks) === marks.length;
    if (last && hasSameMarks && last.kind === kind) {
      last.text += this.spacePending ? ` ${text}` : text;
    } else {
      this.pieces.push({ text, kind, marks, spaceBefore: this.spacePending });
      if (!hasSameMarks) for (const mark of marks) this.length += mark.close.length;
    }
    this.length += text.length;
    this.spacePending = false;
  }

  /** Ticks or clears the list item just opened. Returns false anywhere else. */
  markTask(isDone: boolean): boolean {
    const item = this.containers.at(-1);
    if (!item || item.isStarted || item.marker === item.indent || this.pieces.length > 0) return false;
    this.lineMarker = isDone ? "[x] " : "[ ] ";
    return true;
  }

  lineBreak(): void {
    const isRepeated = this.pieces.length === 0;
    this.endLine();
    if (!isRepeated) this.gap = "hard break";
    else if (this.gap === "hard break") this.gap = "blank line";
  }

  /** A block at the start of a list item or quote keeps the gap that the item asked for. */
  blockBreak(): void {
    this.endLine();
    if (this.containers.at(-1)?.isStarted !== false) this.gap = "blank line";
  }

  /** Puts what comes next on the very next line, whatever gap the last block asked for. */
  tightBreak(): void {
    this.endLine();
    if (this.containers.at(-1)?.isStarted !== false) this.gap = "line";
  }

  /** Returns whether it was opened, and so must be closed. */
  openContainer(marker: string, indent: string): boolean {
    this.endLine();
    if (this.containers.length === MAX_CONTAINERS) return false;
    this.containers.push({ marker, indent, isStarted: false });
    return true;
  }

  /** Returns whether anything was written in it. */
  closeContainer(): boolean {
    this.endLine();
    this.lineMarker = "";
    return this.containers.pop()?.isStarted ?? false;
  }

  /** Writes finished markdown as a block of its own. */
  block(lines: readonly string[]): void {
    this.blockBreak();
    for (const line of lines) this.writeLine(line);
    this.blockBreak();
  }

  codeBlock(code: string, language: string): void {
    const fence = fenceFor(code, 3);
    this.block([fence + language, ...code.split(/\r\n?|\n/), fence]);
  }

  private endLine(): void {
    if (this.pieces.length === 0) return;
    this.writeLine(this.lineMarker + renderLine(this.pieces, !this.isOneLine), false);
    this.pieces = [];
    this.lineMarker = "";
  }

  private writeLine(line: string, isUncounted = true): void {
    let prefix = this.out.length > 0 ? (this.joiner ?? this.gapText()) : "";
    for (const container of this.containers) {
      prefix += container.isStarted ? (this.isOneLine ? "" : container.indent) : container.marker;
      container.isStarted = true;
    }
    this.out.push(line ? prefix + line : prefix.replace(/ +$/, ""));
    this.length += prefix.length + (isUncounted ? line.length : 0);
    this.gap = "line";
  }

  private gapText(): string {
    if (this.gap === "hard break" && this.containers.at(-1)?.isStarted !== false) return "  \n";
    if (this.gap !== "blank line") return "\n";
    const indents = this.containers.map(({ isStarted, indent }) => (isStarted ? indent : ""));
    return `\n${indents.join("").trimEnd()}\n`;
  }
}
