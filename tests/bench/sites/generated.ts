// Large inputs, made to a size. The same size always gives the same bytes.

import { createCipheriv } from "node:crypto";
import type { Page } from "./pages.ts";

const WORDS: readonly string[] = `anchor barge cargo dock estuary ferry gangway harbour island jetty keel lighthouse
  mooring north ocean pilot quay rudder sail tide under vessel wharf yard of the and to in a`.split(/\s+/);

export const FIRST_WORDS = "Start of the register";
export const LAST_WORDS = "End of the register";

function prose(seed: number, words: number): string {
  let state = seed + 1;
  return Array.from({ length: words }, () => {
    state = (state * 48_271) % 2_147_483_647;
    return WORDS[state % WORDS.length];
  }).join(" ");
}

function repeat(count: number, part: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => part(index)).join("\n");
}

function html(body: string): string {
  return `<!doctype html><html lang="en"><meta charset="utf-8"><title>Register</title>${body}</html>`;
}

function register(entries: string): string {
  return html(`<h1>${FIRST_WORDS}</h1>\n${entries}\n<p>${LAST_WORDS}</p>`);
}

const ELEMENTS_PER_ENTRY = 10;
function entry(index: number): string {
  return `<section><h2>Entry ${index}</h2><p>${prose(index, 6)} <em>${prose(3 * index, 2)}</em></p>
    <ul><li><a href="/entry/${index}">Details ${index}</a></li><li><code>${index * 7}</code></li></ul>
    <button>Keep ${index}</button></section>`;
}

const BYTES_PER_CHAPTER = 5000;
function chapter(index: number): string {
  const paragraphs = repeat(5, (part) => `<p>${prose(index * 5 + part, 200).slice(0, 984)}.</p>`);
  return `<h2>Chapter ${index}</h2>${paragraphs}`.padEnd(BYTES_PER_CHAPTER);
}

/** Bytes that do not compress. */
export function generatedFile(bytes: number): Buffer {
  return createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(bytes));
}

const GENERATORS = {
  elements: (count) => register(repeat(count / ELEMENTS_PER_ENTRY, entry)),
  bytes: (count) => register(repeat(count / BYTES_PER_CHAPTER, chapter)),
  frames: (count) =>
    html(
      `<h1>${FIRST_WORDS}</h1>${repeat(count, (index) => `<iframe src="../frame/${count - 1 - index}.html"></iframe>`)}`,
    ),
  // The frames count down, so that the page ends as the others do.
  frame: (index) => html(`${entry(index)}${index === 0 ? `<p>${LAST_WORDS}</p>` : ""}`),
  files: (bytes) => html(`<a id="download" href="../file/${bytes}.bin">Download</a><input id="upload" type="file">`),
  file: generatedFile,
} satisfies Record<string, (size: number) => string | Buffer>;

export type GeneratedKind = keyof typeof GENERATORS;

export function generatedPage(kind: GeneratedKind, size: number): Page {
  return { path: `/generated/${kind}/${size}.html`, renderedWhen: [] };
}

export function generate(path: string): Buffer | undefined {
  const [, kind = "", size] = /^\/generated\/(\w+)\/(\d+)\./.exec(path) ?? [];
  return Object.hasOwn(GENERATORS, kind) ? Buffer.from(GENERATORS[kind as GeneratedKind](Number(size))) : undefined;
}
