// A document's content in the format that the caller asked for.
import { Refusal } from "./bridge";
import { takePossibleClosedHosts } from "./dom";
import { FACTS_TEXT_CHARS, type PageFacts, pageFacts } from "./facts";
import { type AcrossFrames, walkAcrossFrames } from "./frame_content";
import { toMarkdown } from "./markdown";
import { queryAll } from "./query";
import { visibleText } from "./text";

const MAX_MATCHES = 200;
const MAX_CLOSED_HOSTS = 2000;

interface ContentRequest extends AcrossFrames {
  selector: string;
  format: "text" | "html" | "markdown";
  maxChars: number;
  withFacts: boolean;
}

interface Content {
  text: string;
  matches: number;
  skippedMatches: boolean;
  frames: number;
  facts?: PageFacts;
  closedHosts: boolean;
}

let suspectedHosts: Element[] = [];

/** Whether the latest walk met elements that may hide a closed shadow root. */
export function suspectsClosedRoots(): boolean {
  suspectedHosts = takePossibleClosedHosts().slice(0, MAX_CLOSED_HOSTS);
  return suspectedHosts.length > 0;
}

export function closedHosts(): Element[] {
  return suspectedHosts.splice(0);
}

export function matchCss(root: ParentNode, selector: string): Element[] {
  try {
    return queryAll(root, selector);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    throw new Refusal("bad_selector", `${JSON.stringify(selector)} is not a valid CSS selector`, true);
  }
}

export function documentRoot(): Element | null {
  return document.querySelector("body, frameset") ?? document.documentElement;
}

/** The source of a JSON, XML or plain-text document, without the viewer that Chromium wraps it in. */
function sourceText(): string | undefined {
  if (/html|svg|^(image|audio|video)\//.test(document.contentType)) return undefined;
  const xml = document.getElementById("webkit-xml-viewer-source-xml");
  if (xml) return Array.from(xml.childNodes, (node) => new XMLSerializer().serializeToString(node)).join("");
  if (document instanceof XMLDocument) return new XMLSerializer().serializeToString(document);
  return asUtf8(document.querySelector("body > pre")?.textContent ?? "");
}

/** Chromium reads plain text that names no charset as Windows-1252, although nearly all of it is UTF-8. */
function asUtf8(text: string): string {
  if (document.characterSet !== "windows-1252" || !/[^\0-\x7f]/.test(text)) return text;
  const characters = new TextDecoder("windows-1252").decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.from(text, (c) => characters.indexOf(c)));
  } catch {
    return text;
  }
}

function render(element: Element, format: ContentRequest["format"], limit: number): string {
  if (format === "html") return element.innerHTML;
  return (format === "markdown" ? toMarkdown : visibleText)(element, limit).trim();
}

function renderAll(elements: Element[], format: ContentRequest["format"], limit: number): string {
  let text = "";
  for (const element of elements) {
    if (text.length > limit) break;
    const part = render(element, format, limit - text.length);
    if (part) text += text ? `\n\n${part}` : part;
  }
  return text;
}

export function content(request: ContentRequest): Content {
  const { selector, format, maxChars } = request;
  // C++ counts code points, each of which is at most two of JavaScript's characters.
  const limit = 2 * maxChars + 2;
  const root = location.protocol === "chrome-error:" && window !== top ? null : documentRoot();
  const source = sourceText();
  const matches = selector ? matchCss(document, selector) : root ? [root] : [];
  const chosen = matches.slice(0, format === "html" ? 1 : MAX_MATCHES);
  const { text, frames } = walkAcrossFrames(request, () =>
    source !== undefined && !selector ? source : renderAll(chosen, format, limit),
  );
  const isPageText = !selector && format === "text" && maxChars >= FACTS_TEXT_CHARS;
  const pageText = (): string => source ?? (isPageText || !root ? text : visibleText(root, FACTS_TEXT_CHARS));
  return {
    text: text.slice(0, limit),
    matches: matches.length,
    skippedMatches: chosen.length < matches.length,
    frames,
    facts: request.withFacts ? pageFacts(pageText().trim(), source !== undefined) : undefined,
    closedHosts: suspectsClosedRoots(),
  };
}

/** How many elements match, and whether one of them is shown or is of a kind that never is. */
export function presence(selector: string): { matches: number; shown: boolean } {
  const matches = matchCss(document, selector);
  const counts = (element: Element): boolean =>
    element.checkVisibility({ visibilityProperty: true }) ||
    element.matches("head, head *, script, template, meta, link, option, input[type=hidden]") ||
    getComputedStyle(element).display === "contents";
  return { matches: matches.length, shown: matches.some(counts) };
}
