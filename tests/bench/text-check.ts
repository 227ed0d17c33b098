// Holds every tool to the text that plain Chromium shows.

import { type PageText, READ_CAP_CHARS } from "./tools/tool.ts";

const EXCERPT_CHARS = 60;

function normalise(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function describeDifference(expected: string, actual: string): string {
  let same = 0;
  while (same < expected.length && expected[same] === actual[same]) same++;
  const excerpt = (text: string): string =>
    `${JSON.stringify(text.slice(Math.max(0, same - EXCERPT_CHARS), same + EXCERPT_CHARS))} (${text.length} in all)`;
  return `differs at character ${same}\n  expected ${excerpt(expected)}\n  got      ${excerpt(actual)}`;
}

export class TextCheck {
  readonly #expected: Map<string, string>;
  readonly #failures = new Map<string, { difference: string; count: number }>();
  #compared = 0;

  /** `expected` holds each page's text, by path. */
  constructor(expected: Map<string, string>) {
    this.#expected = new Map([...expected].map(([path, text]) => [path, normalise(text)]));
  }

  /** A text that says it was cut must be the start of the page's, and as long as Read's cap. */
  compare(toolName: string, path: string, { text, truncated }: PageText): void {
    this.#compared++;
    const expected = this.#expected.get(path) ?? "";
    const actual = normalise(text);
    if (truncated ? text.length >= READ_CAP_CHARS && expected.startsWith(actual) : actual === expected) return;
    const subject = `${toolName} on ${path}`;
    const failure = this.#failures.get(subject) ?? { difference: describeDifference(expected, actual), count: 0 };
    failure.count++;
    this.#failures.set(subject, failure);
  }

  get compared(): number {
    return this.#compared;
  }

  get failures(): string[] {
    return [...this.#failures].map(([subject, { difference, count }]) => `${subject}, ${count}×, ${difference}`);
  }
}
