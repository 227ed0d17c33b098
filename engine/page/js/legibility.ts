// Which rendered text a person can read, and how it looks to them.

import { animationsOf, attributeNamesOf, attributeOf, boxOf, tagOf } from "./native";
import type { Rendered } from "./walk";

const REVEAL_HINT = /anim|aos|appear|fade|lazy|reveal|scroll|data-w-id/i;

export function showsOwnText(style: CSSStyleDeclaration): boolean {
  return style.visibility === "visible" && style.fontSize !== "0px";
}

/** Whether the element is fully transparent with no sign that it is about to fade in. */
export function staysTransparent({ element, tag, style, display }: Rendered): boolean {
  if (style.opacity !== "0" || display === "contents") return false;
  const fades = /all|opacity/.test(style.transitionProperty) && /[1-9]/.test(style.transitionDuration);
  const slides = [style.transform, style.translate, style.scale, style.filter].some((value) => value !== "none");
  if (fades || slides || style.animationName !== "none" || style.willChange !== "auto") return false;
  if (REVEAL_HINT.test(`${attributeOf(element, "class")} ${attributeNamesOf(element)}`)) return false;
  const box = boxOf(element);
  const awaitsScroll = box.top >= innerHeight;
  // Sites hide their whole content until fonts or experiments have loaded.
  const wrapsPage = box.height >= innerHeight / 2 || /^(html|body|main)$/.test(tag);
  return !awaitsScroll && !wrapsPage && animationsOf(element).length === 0;
}

export function isFrame(tag: string): boolean {
  return tag === "iframe" || tag === "frame";
}

export function isMasked(style: CSSStyleDeclaration & { webkitTextSecurity?: string }): boolean {
  return (style.webkitTextSecurity || "none") !== "none";
}

/** Includes a password field that the page has switched to plain text, and a field masked by its style. */
export function holdsSecret(element: Element): boolean {
  const tag = tagOf(element);
  if (tag !== "input" && tag !== "textarea") return false;
  if ((element as HTMLInputElement).type === "password") return true;
  if (/(?:current|new)-password/i.test(attributeOf(element, "autocomplete") ?? "")) return true;
  return isMasked(getComputedStyle(element));
}

/** A text node's characters after `text-transform` and `-webkit-text-security`. */
export function asDisplayed(text: string, style: CSSStyleDeclaration): string {
  if (isMasked(style)) return "•".repeat(text.length);
  switch (style.textTransform) {
    case "uppercase":
      return text.toUpperCase();
    case "lowercase":
      return text.toLowerCase();
    case "capitalize":
      return text.replace(/(?<![\p{L}\p{N}\p{M}'’_])\p{Ll}/gu, (letter) => letter.toUpperCase());
    default:
      return text;
  }
}
