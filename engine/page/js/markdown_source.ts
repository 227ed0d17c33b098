// What markdown needs to know of a link, an image or a block of code, beyond its text.

import { escapeDestination, escapeLinkText } from "./markdown_escape";
import type { Mark } from "./markdown_line";
import { attributeOf, boxOf, firstElementOf, parentElementOf } from "./native";

const LANGUAGE_CLASS = /(?:^|\s)(?:language|lang|highlight-source|highlight)-([\w+#.-]{1,30})/;
const NO_LANGUAGE = /^(?:default|none|plain|plaintext|text)$/;

export function linkMark(link: Element): Mark | null {
  const url = destination(link, attributeOf(link, "href"));
  return url ? { open: "[", close: `](${url})` } : null;
}

/** Null for an image that is decorative or a tracking pixel; `url` is empty when there is none worth giving. */
export function describeImage(image: HTMLImageElement): { alt: string; url: string } | null {
  const alt = attributeOf(image, "alt")?.replace(/\s+/g, " ").trim();
  if (alt === "") return null;
  if (alt === undefined && attributeOf(image, "width") !== null && boxOf(image).width <= 1) return null;
  // Lazy loaders keep the real address aside, behind a placeholder.
  const sources = [attributeOf(image, "src"), attributeOf(image, "data-src"), image.currentSrc];
  return { alt: alt ?? "", url: sources.map((source) => source && destination(image, source)).find(Boolean) || "" };
}

export function imageMarkup(alt: string, url: string): string {
  return `![${escapeLinkText(alt)}](${url})`;
}

/** Highlighters name the language on the block, on the `code` inside it or on a wrapper. */
export function languageOf(pre: Element): string {
  const parent = parentElementOf(pre);
  for (const element of [firstElementOf(pre), pre, parent, parent && parentElementOf(parent)]) {
    if (!element) continue;
    const declared = attributeOf(element, "data-language") ?? attributeOf(element, "data-lang") ?? "";
    const language = LANGUAGE_CLASS.exec(`${attributeOf(element, "class")} lang-${declared}`)?.[1];
    if (language) return NO_LANGUAGE.test(language) ? "" : language;
  }
  return "";
}

function destination(element: Element, reference: string | null): string {
  const url = reference === null ? null : URL.parse(reference, element.baseURI);
  return url && !/^(?:javascript|vbscript|data|blob|about):$/.test(url.protocol) ? escapeDestination(url.href) : "";
}
