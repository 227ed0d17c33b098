// Keeps page text from being read as markup, with as few backslashes as will do.

const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const INLINE_MARKUP = /\\(?=[!-/:-@[-`{-~]|$)|`|\*+|_+|~+|<(?=[a-z/!?])|&(?=#?\w{1,32};)|(?<=\])\(/gi;
const BLOCK_MARKUP = /^(?:#{1,6}(?: |$)|>|[-+*](?: |$)|[-=:|][-=:| ]*$|\[[ x]\] |\[[^\]]*\]:)/i;

export function isWordCharacter(character: string): boolean {
  return WORD_CHARACTER.test(character);
}

export function escapeInline(text: string): string {
  return text.replace(INLINE_MARKUP, (markup: string, at: number): string => {
    const before = text.charAt(at - 1);
    const after = text.charAt(at + markup.length);
    if ("*_~".includes(markup.charAt(0)) && before === " " && after === " ") return markup;
    if (markup.startsWith("_") && isWordCharacter(before) && isWordCharacter(after)) return markup;
    // A tilde after a space can open a strikethrough, but every one that could close it is escaped.
    if (markup === "~" && before === " ") return markup;
    return `\\${markup.charAt(0)}`.repeat(markup.length);
  });
}

export function escapeLinkText(text: string): string {
  return escapeInline(text).replace(/[[\]]/g, "\\$&");
}

/** For text, already escaped inline, that begins a line. */
export function escapeLineStart(text: string): string {
  return BLOCK_MARKUP.test(text) ? `\\${text}` : text.replace(/^(\d{1,9})([.)](?: |$))/, "$1\\$2");
}

export function escapeDestination(url: string): string {
  const encoded = url.replace(/[\s<>\\]/g, encodeURIComponent);
  return /[()]/.test(encoded.replace(/\([^()]*\)/g, "")) ? encoded.replace(/[()]/g, "\\$&") : encoded;
}

/** A run of backticks longer than any in the code. */
export function fenceFor(code: string, minLength: number): string {
  let length = minLength;
  for (const [run] of code.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return "`".repeat(length);
}

export function codeSpan(code: string): string {
  const fence = fenceFor(code, 1);
  const padding = code.startsWith("`") || code.endsWith("`") ? " " : "";
  return fence + padding + code + padding + fence;
}
