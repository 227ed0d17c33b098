// Turns one line's pieces of text, each with the styles that apply to it, into inline markdown.

import { codeSpan, escapeInline, escapeLineStart, escapeLinkText, isWordCharacter } from "./markdown_escape";

/** Emphasis or a link. */
export interface Mark {
  readonly open: string;
  readonly close: string;
}

export interface Piece {
  text: string;
  readonly kind: "text" | "code" | "markup";
  /** Outermost first. */
  readonly marks: readonly Mark[];
  readonly spaceBefore: boolean;
}

interface OpenMark {
  readonly mark: Mark;
  /** Where its opening delimiter is in the output. */
  readonly index: number;
}

export function isLink(mark: Mark): boolean {
  return mark.open === "[";
}

export function sharedMarks(first: readonly Mark[], second: readonly Mark[]): number {
  let count = 0;
  while (count < first.length && first[count] === second[count]) count++;
  return count;
}

export function renderLine(pieces: readonly Piece[], startsBlock: boolean): string {
  const out: string[] = [];
  const open: OpenMark[] = [];
  let marks: readonly Mark[] = [];
  for (const piece of pieces) {
    const kept = sharedMarks(marks, piece.marks);
    marks = piece.marks;
    const opensMark = marks.length > kept;
    const isFirst = out.length === 0;
    let text = renderPiece(piece);
    if (isFirst && startsBlock && !opensMark && piece.kind === "text") text = escapeLineStart(text);
    closeMarks(out, open.splice(kept), piece.spaceBefore || opensMark ? " " : text.charAt(0));
    if (piece.spaceBefore && !isFirst) out.push(" ");
    for (const mark of marks.slice(kept)) {
      const previous = out.at(-1) ?? "";
      if (isLink(mark) && previous.endsWith("!")) out[out.length - 1] = `${previous.slice(0, -1)}\\!`;
      open.push({ mark, index: out.length });
      out.push(mark.open);
    }
    out.push(text);
  }
  closeMarks(out, open, " ");
  return out.join("");
}

function renderPiece({ text, kind, marks }: Piece): string {
  if (kind === "markup") return text;
  if (kind === "code") return codeSpan(text);
  return marks.some(isLink) ? escapeLinkText(text) : escapeInline(text);
}

/** Emphasis between a letter and punctuation is not recognised and would show as asterisks, so it is dropped. */
function closeMarks(out: string[], closing: OpenMark[], nextCharacter: string): void {
  for (const [depth, { mark, index }] of [...closing.entries()].reverse()) {
    const cannotOpen = isWordCharacter(out[index - 1]?.at(-1) ?? "") && !isWordCharacter(out[index + 1]?.[0] ?? "");
    const cannotClose = depth === 0 && isWordCharacter(nextCharacter) && !isWordCharacter(out.at(-1)?.at(-1) ?? "");
    if (!isLink(mark) && (cannotOpen || cannotClose)) out[index] = "";
    else out.push(mark.close);
  }
}
