// The text that a person sees, laid out as `innerText` lays it out.

import { frameContent } from "./frame_content";
import { asDisplayed, isFrame, showsOwnText, staysTransparent } from "./legibility";
import { checkVisibility, innerTextOf, isHtml } from "./native";
import { cellValue } from "./tables";
import { TextSurvey } from "./text_survey";
import { isInline, type Rendered, type Visitor, walkRendered } from "./walk";

/** May return more than `maxChars`, but stops soon after passing it. */
export function visibleText(element: Element, maxChars: number): string {
  const collector = new TextCollector(maxChars);
  walkRendered(element, null, collector);
  return collector.result();
}

class TextCollector implements Visitor<Rendered | null> {
  private readonly parts: string[] = [];
  private readonly survey: TextSurvey;
  private length = 0;
  private pendingBreaks = 0;
  private pendingGap: "" | " " | "\t" = "";
  private atLineStart = true;

  constructor(private readonly maxChars: number) {
    this.survey = new TextSurvey(Math.max(8000, maxChars));
  }

  result(): string {
    return this.parts.join("");
  }

  isDone(): boolean {
    return this.length > this.maxChars;
  }

  enter(node: Rendered, parent: Rendered | null): Rendered | null {
    if (staysTransparent(node)) return null;
    this.breakLines(lineBreaksAround(node));
    const value = cellValue(node.element, node.tag);
    if (value !== undefined) {
      if (value && showsOwnText(node.style)) this.writeCollapsed(` ${value} `);
    } else if (node.tag === "br") {
      this.pendingGap = "";
      if (node.style.visibility === "visible") this.write("\n");
    } else if (isFrame(node.tag)) {
      this.writeFrame(node);
    } else if (node.tag === "select") {
      this.writeOptions(node);
    } else if (this.takesInnerText(node, parent)) {
      this.write(innerTextOf(node.element as HTMLElement));
    } else {
      return node;
    }
    this.leave(node);
    return null;
  }

  leave(node: Rendered | null): void {
    if (!node) return;
    this.breakLines(lineBreaksAround(node));
    if (node.display === "table-cell") this.pendingGap = "\t";
  }

  text(text: Text, parent: Rendered | null): void {
    if (!parent || !showsOwnText(parent.style)) return;
    const shown = asDisplayed(text.data, parent.style);
    const collapse = parent.style.whiteSpaceCollapse;
    if (collapse === "collapse") this.writeCollapsed(shown.replace(/[ \t\r\n]+/g, " "));
    else if (collapse === "preserve-breaks")
      this.writeCollapsed(shown.replace(/[ \t]+/g, " ").replace(/ ?\n ?/g, "\n"));
    else this.write(shown);
  }

  /** Inline content beside other content is walked, because `innerText` drops the breaks at its edges. */
  private takesInnerText({ element, display }: Rendered, parent: Rendered | null): boolean {
    if (!isHtml(element) || (parent && isInline(display))) return false;
    // Off-screen `content-visibility: auto` content is not laid out, and has no `innerText`.
    if (!checkVisibility(element, { contentVisibilityAuto: true })) return false;
    return this.survey.suitsInnerText(element);
  }

  private writeFrame(frame: Rendered): void {
    const content = frameContent(frame);
    if (typeof content !== "string") {
      walkRendered(content, frame, this);
    } else if (content) {
      this.breakLines(1);
      this.write(content);
      this.breakLines(1);
    }
  }

  private writeOptions({ element, style }: Rendered): void {
    if (!showsOwnText(style)) return;
    for (const option of element.querySelectorAll("option")) {
      this.breakLines(1);
      this.write(option.text);
    }
    this.breakLines(1);
  }

  private breakLines(count: number): void {
    this.pendingBreaks = Math.max(this.pendingBreaks, count);
  }

  private writeCollapsed(text: string): void {
    const start = text.startsWith(" ") ? 1 : 0;
    const endsWithSpace = text.endsWith(" ");
    if (start) this.pendingGap ||= " ";
    this.write(text.slice(start, endsWithSpace ? -1 : undefined));
    if (endsWithSpace) this.pendingGap ||= " ";
  }

  private write(text: string): void {
    if (!text) return;
    const gap = this.pendingBreaks ? "\n".repeat(this.pendingBreaks) : this.atLineStart ? "" : this.pendingGap;
    const part = this.length ? gap + text : text;
    this.parts.push(part);
    this.length += part.length;
    this.pendingBreaks = 0;
    this.pendingGap = "";
    this.atLineStart = text.endsWith("\n");
  }
}

function lineBreaksAround({ tag, display }: Rendered): number {
  if (tag === "p") return 2;
  return isInline(display) || display === "table-cell" ? 0 : 1;
}
