// Measures what C++ needs to tell a wall from a page.
import { isVisible } from "./dom";
import { queryAll } from "./query";
import { visibleText } from "./text";

/** A page with more text than this is examined only for a sign-in form. */
export const FACTS_TEXT_CHARS = 6000;

const CAPTCHA_WIDGETS = [
  ".g-recaptcha:not([data-size=invisible], button), .h-captcha, .cf-turnstile, #px-captcha, .geetest_holder",
  "iframe[src*=captcha i]:not([src*='size=invisible']), iframe[src*='challenges.cloudflare.com']",
  "iframe[src*=arkoselabs], img[src*=captcha i], input[name*=captcha i]:not([type=hidden])",
].join();
const CHALLENGE_MARKUP = [
  "#challenge-form, #challenge-running, #challenge-stage, #challenge-error-text, #cf-challenge-running",
  ".cf-browser-verification, #sec-if-cpt-container, iframe[src*=_Incapsula_Resource], #anubis_challenge",
].join();
const TEXT_FIELDS =
  "textarea, input:not([type=hidden], [type=submit], [type=button], [type=checkbox], [type=radio], [type=image])";
const NOT_PROSE = "form, dialog, [role=dialog], footer, nav, aside";

export interface PageFacts {
  url: string;
  title: string;
  text?: string;
  textLength: number;
  proseLength?: number;
  hasMedia?: boolean;
  hasCaptchaWidget?: boolean;
  hasChallengeMarkup?: boolean;
  passwordFields?: number;
  textFields?: number;
  overlayText?: string;
  overlayTextLength?: number;
  overlayCoversPage?: boolean;
}

function shown(selector: string): Element[] {
  return queryAll(document, selector).slice(0, 200).filter(isVisible);
}

function proseLength(text: string): number {
  const sentences = (part: string): number =>
    part.split("\n").reduce((sum, line) => sum + (line.length >= 60 ? line.length : 0), 0);
  const outermost = shown(NOT_PROSE).filter((element) => !element.parentElement?.closest(NOT_PROSE));
  // Some frameworks wrap the whole page in one form.
  const asides = outermost.map((element) => sentences(visibleText(element, FACTS_TEXT_CHARS))).filter((n) => n < 1500);
  return Math.max(0, sentences(text) - asides.reduce((sum, length) => sum + length, 0));
}

function overlayFacts(): Partial<PageFacts> {
  const floating = new Set<Element>(shown("dialog[open], [role=dialog], [role=alertdialog]"));
  let covered = document.querySelector("dialog:modal") !== null;
  for (const y of [innerHeight / 2, innerHeight - 10]) {
    for (const element of document.elementsFromPoint(innerWidth / 2, y)) {
      if (getComputedStyle(element).position !== "fixed") continue;
      floating.add(element);
      const box = element.getBoundingClientRect();
      covered ||= box.width * box.height >= 0.8 * innerWidth * innerHeight;
    }
  }
  const texts = Array.from(floating, (element) => visibleText(element, FACTS_TEXT_CHARS).trim());
  const longest = texts.reduce((best, text) => (text.length > best.length ? text : best), "");
  return {
    overlayText: longest.slice(0, FACTS_TEXT_CHARS),
    overlayTextLength: longest.length,
    overlayCoversPage: covered,
  };
}

export function pageFacts(text: string, isData: boolean): PageFacts {
  const basics = { url: location.href, title: document.title.slice(0, 4000), textLength: text.length };
  if (isData) return basics;
  const start = text.slice(0, FACTS_TEXT_CHARS);
  if (text.length >= FACTS_TEXT_CHARS && !document.querySelector("input[type=password]")) {
    return { ...basics, proseLength: text.length };
  }
  return {
    ...basics,
    ...(/cookie|consent|priva|daten|confiden/i.test(start) ? overlayFacts() : {}),
    text: start,
    proseLength: proseLength(start),
    hasMedia: !text && shown("img, canvas, video, svg, iframe, frame, embed, object, button").length > 0,
    hasCaptchaWidget: document.querySelector(CAPTCHA_WIDGETS) !== null,
    hasChallengeMarkup: document.querySelector(CHALLENGE_MARKUP) !== null,
    passwordFields: shown("input[type=password]").length,
    textFields: shown(TEXT_FIELDS).length,
  };
}
