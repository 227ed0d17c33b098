// The page that a person sees, as GitHub-flavoured markdown.

import { frameContent } from "./frame_content";
import { asDisplayed, showsOwnText, staysTransparent } from "./legibility";
import { isLink, type Mark } from "./markdown_line";
import { describeImage, imageMarkup, languageOf, linkMark } from "./markdown_source";
import { type Row, tableLines } from "./markdown_table";
import { MarkdownWriter } from "./markdown_writer";
import { attributeOf, hasAttribute, isHtml, parentElementOf, selectAll } from "./native";
import { cellValue, isDataTable } from "./tables";
import { visibleText } from "./text";
import { isInline, type Rendered, type Visitor, walkRendered } from "./walk";

interface List {
  /** Null in an unordered list. */
  number: number | null;
  readonly step: number;
  readonly isNested: boolean;
  hasItems: boolean;
}

/** What an element's content is written to, and how. Each element starts from a copy of its parent's. */
interface Scope {
  writer: MarkdownWriter;
  style: CSSStyleDeclaration | null;
  marks: readonly Mark[];
  isCode: boolean;
  list: List | null;
  /** The rows of the data table being read, between its cells. */
  rows: Row[] | null;
  isBlock: boolean;
  onLeave: (() => void) | null;
}

const STRONG: Mark = { open: "**", close: "**" };
const EMPHASIS: Mark = { open: "*", close: "*" };
const STRUCK: Mark = { open: "~~", close: "~~" };
const TAG_FOR_ROLE: ReadonlyMap<string | null, string> = new Map([
  ["heading", "h2"],
  ["list", "ul"],
  ["listitem", "li"],
  ["table", "table"],
  ["grid", "table"],
  ["row", "tr"],
  ["cell", "td"],
  ["gridcell", "td"],
  ["columnheader", "th"],
  ["rowheader", "th"],
]);

/** May return more than `maxChars`, but stops soon after passing it. */
export function toMarkdown(element: Element, maxChars: number): string {
  const writer = new MarkdownWriter();
  const scope: Scope = {
    writer,
    style: null,
    marks: [],
    isCode: false,
    list: null,
    rows: null,
    isBlock: false,
    onLeave: null,
  };
  walkRendered(element, scope, new Converter(writer, maxChars));
  return writer.finish();
}

class Converter implements Visitor<Scope> {
  /** Text read so far, which includes what waits in unfinished tables. */
  private charsRead = 0;

  constructor(
    private readonly page: MarkdownWriter,
    private readonly maxChars: number,
  ) {}

  isDone(): boolean {
    return Math.max(this.page.length, this.charsRead) > this.maxChars;
  }

  enter(node: Rendered, parent: Scope): Scope | null {
    if (staysTransparent(node)) return null;
    const scope: Scope = { ...parent, style: node.style, isBlock: !isInline(node.display), onLeave: null };
    const hasContent = this.open(node, scope);
    if (scope.isBlock) parent.writer.blockBreak();
    return hasContent ? scope : null;
  }

  leave(scope: Scope): void {
    scope.onLeave?.();
    if (scope.isBlock) scope.writer.blockBreak();
  }

  text(text: Text, scope: Scope): void {
    const { style } = scope;
    if (!style) return;
    const data = text.data;
    if (/^[ \t\r\n]*$/.test(data) && !(data.includes("\n") && keepsNewlines(style))) {
      if (data) scope.writer.space();
    } else if (showsOwnText(style)) {
      const shown = asDisplayed(data, style);
      this.writeLines(data.includes("\n") && keepsNewlines(style) ? shown.split("\n") : [shown], scope);
    }
  }

  /** Sets `scope` up for the element's content, and returns whether that is still to be walked. */
  private open(node: Rendered, scope: Scope): boolean {
    const { element } = node;
    const isWrapper = node.tag === "div" || node.tag === "span";
    const tag = (isWrapper && TAG_FOR_ROLE.get(attributeOf(element, "role"))) || node.tag;
    switch (tag) {
      case "b":
      case "strong":
      case "dt":
        addMark(scope, STRONG);
        return true;
      case "i":
      case "em":
        addMark(scope, EMPHASIS);
        return true;
      case "s":
      case "del":
      case "strike":
        addMark(scope, STRUCK);
        return true;
      case "sup":
        // Otherwise ten squared would read as 102.
        if (/\d$/.test(element.previousSibling?.textContent ?? "") && /^[-−]?\d+$/.test(element.textContent ?? "")) {
          this.writeLines(["^"], scope);
        }
        return true;
      case "a":
        if (!scope.marks.some(isLink)) addMark(scope, linkMark(element));
        return true;
      case "code":
      case "kbd":
      case "samp":
      case "tt":
        scope.isCode = true;
        return true;
      case "h1":
      case "h2":
      case "h3":
      case "h4":
      case "h5":
      case "h6":
        openHeading(Number(attributeOf(element, "aria-level")) || Number(tag[1]), scope);
        return true;
      case "ul":
      case "ol":
      case "menu":
        openList(node, scope);
        return true;
      case "li":
        openItem(element, scope);
        return true;
      case "blockquote":
        openQuote(scope);
        return true;
      case "table":
        this.openTable(node, scope);
        return true;
      case "tr":
        openRow(element, scope);
        return true;
      case "td":
      case "th":
        openCell(element, tag === "th", scope);
        return true;
      case "button":
        scope.writer.space();
        scope.onLeave = (): void => scope.writer.space();
        return true;
      case "pre":
        this.writeCode(element, scope);
        return false;
      case "iframe":
      case "frame": {
        const content = frameContent(node);
        if (typeof content !== "string") walkRendered(content, scope, this);
        else if (content) scope.writer.block(content.split("\n"));
        return false;
      }
      case "br":
      case "hr":
      case "img":
      case "input":
      case "select":
      case "textarea":
        if (node.style.visibility === "visible") this.writeLeaf(node, scope);
        return false;
      default:
        return true;
    }
  }

  private writeLeaf({ element, tag }: Rendered, scope: Scope): void {
    const { writer } = scope;
    const value = cellValue(element, tag);
    if (value !== undefined) {
      this.writeLines(` ${value} `.split("\n"), scope);
    } else if (tag === "br") {
      writer.lineBreak();
    } else if (tag === "hr") {
      if (!writer.isOneLine) writer.block(["---"]);
    } else if (tag === "img") {
      const image = describeImage(element as HTMLImageElement);
      if (image?.url) writer.inline(imageMarkup(image.alt, image.url), "markup", scope.marks);
      else if (image) this.writeLines([image.alt], scope);
    } else if (tag === "select") {
      const labels = [...element.querySelectorAll("option")].map((option) => option.text);
      this.writeLines([` ${labels.filter(Boolean).join(", ")} `], scope);
    } else {
      const { type, checked } = element as HTMLInputElement;
      if (type !== "checkbox" || writer.markTask(checked)) return;
      if (writer.isOneLine) writer.inline(checked ? "[x]" : "[ ]", "markup", scope.marks);
    }
  }

  private writeLines(lines: readonly string[], { writer, marks, isCode }: Scope): void {
    for (const [index, line] of lines.entries()) {
      if (this.isDone()) return;
      if (index > 0) writer.lineBreak();
      const spaced = line.replace(/\s+/g, " ");
      const words = spaced.trim();
      if (spaced.startsWith(" ")) writer.space();
      if (words) writer.inline(words, isCode ? "code" : "text", marks);
      if (spaced.endsWith(" ")) writer.space();
      this.charsRead += words.length;
    }
  }

  private writeCode(pre: Element, scope: Scope): void {
    const code = visibleText(pre, this.maxChars)
      .slice(0, this.maxChars + 1)
      .trimEnd();
    if (!code) return;
    if (scope.writer.isOneLine) {
      scope.writer.blockBreak();
      this.writeLines(code.split("\n"), { ...scope, isCode: true });
    } else {
      scope.writer.codeBlock(code.replace(/^\n+/, ""), languageOf(pre));
    }
  }

  /** The caption is written as it is met, so it comes before the table. */
  private openTable({ element, tag }: Rendered, scope: Scope): void {
    scope.rows = null;
    if (scope.writer.isOneLine || !isHtml(element)) return;
    if (tag === "table" && !isDataTable(element as HTMLTableElement)) return;
    const rows: Row[] = [];
    scope.rows = rows;
    scope.onLeave = (): void => scope.writer.block(tableLines(rows, this.maxChars));
  }
}

function keepsNewlines(style: CSSStyleDeclaration): boolean {
  return style.whiteSpaceCollapse !== "collapse";
}

function addMark(scope: Scope, mark: Mark | null): void {
  if (mark && !scope.marks.includes(mark)) scope.marks = [...scope.marks, mark];
}

function openHeading(level: number, scope: Scope): void {
  const outer = scope.writer;
  if (outer.isOneLine) return;
  const heading = new MarkdownWriter(" ");
  scope.writer = heading;
  scope.onLeave = (): void => {
    const text = heading.finish().replace(/(^| )(#+)$/, "$1\\$2");
    if (text) outer.block([`${"#".repeat(Math.min(Math.max(level, 1), 6))} ${text}`]);
  };
}

function openList({ element, tag }: Rendered, scope: Scope): void {
  const isReversed = tag === "ol" && hasAttribute(element, "reversed");
  const usualStart = isReversed ? selectAll(element, ":scope > li").length : 1;
  const number = tag === "ol" ? (integerAttribute(element, "start") ?? usualStart) : null;
  const isNested = scope.list !== null;
  scope.list = { number, step: isReversed ? -1 : 1, isNested, hasItems: false };
  // The first item chooses the gap before the list.
  scope.isBlock = false;
  scope.onLeave = (): void => scope.writer.blockBreak();
}

function openItem(element: Element, scope: Scope): void {
  const { writer } = scope;
  const list = scope.list ?? { number: null, step: 1, isNested: false, hasItems: false };
  const number = list.number === null ? null : (integerAttribute(element, "value") ?? list.number);
  // Only a list that starts at 1 may directly follow a line of text.
  if (list.hasItems || (list.isNested && (number ?? 1) === 1)) writer.tightBreak();
  else writer.blockBreak();
  if (number !== null) list.number = number + list.step;
  const marker = number === null ? "- " : `${Math.min(Math.max(number, 0), 999_999_999)}. `;
  if (!writer.openContainer(marker, " ".repeat(marker.length))) return;
  scope.isBlock = false;
  scope.onLeave = (): void => {
    if (writer.closeContainer()) list.hasItems = true;
    writer.blockBreak();
  };
}

function openQuote(scope: Scope): void {
  const { writer } = scope;
  writer.blockBreak();
  scope.list = null;
  if (!writer.isOneLine && writer.openContainer("> ", "> ")) scope.onLeave = (): void => void writer.closeContainer();
}

function openRow(element: Element, scope: Scope): void {
  const group = parentElementOf(element);
  scope.rows?.push({ cells: [], group, isInHead: group?.localName === "thead" });
}

function openCell(element: Element, isHeader: boolean, scope: Scope): void {
  const row = scope.rows?.at(-1);
  if (!row) {
    // A table inside a cell keeps each of its rows on one line.
    if (scope.writer.isOneLine) {
      scope.isBlock = false;
      scope.writer.space();
    }
    return;
  }
  const cell = new MarkdownWriter("<br>");
  const { colSpan = 1, rowSpan = 1 } = element as Partial<HTMLTableCellElement>;
  scope.writer = cell;
  scope.rows = null;
  scope.list = null;
  scope.onLeave = (): void => void row.cells.push({ text: cell.finish(), isHeader, columnSpan: colSpan, rowSpan });
}

function integerAttribute(element: Element, name: string): number | null {
  const value = Number.parseInt(attributeOf(element, name) ?? "", 10);
  return Number.isNaN(value) ? null : value;
}
