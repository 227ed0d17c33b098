import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { Page } from "../sites/pages.ts";
import { type CommandStream, MAX_SNAPSHOT_CHARS } from "./command-stream.ts";
import type { Delivered, Session } from "./session.ts";

type Part = { snapshot?: string; content?: string; truncated: boolean; nextOffset: number };

export async function navigateUntilRendered(stream: CommandStream, url: string, page: Page): Promise<void> {
  await stream.send("navigate", { url });
  for (const selector of page.renderedWhen) await stream.send("wait", { selector, state: "STATE_ATTACHED" });
}

/** The session owns `stream`. */
export async function openBrowserdSession(stream: CommandStream): Promise<Session> {
  await stream.send("sessionOpen");
  const file = async (command: string, args: object): Promise<Delivered> => {
    const chunks = await stream.sendForChunks<{ data: Buffer }>(command, args);
    return () => Buffer.concat(chunks.map(({ data }) => data));
  };
  // A text that is longer than one reply may be takes several commands.
  const whole = async (command: "snapshot" | "content", args: object): Promise<string> => {
    const parts: Part[] = [];
    do parts.push(await stream.send<Part>(command, { ...args, offset: parts.at(-1)?.nextOffset }));
    while (parts.at(-1)?.truncated);
    return parts.map((part) => part[command]).join("");
  };
  return {
    navigate: (url, page) => navigateUntilRendered(stream, url, page),
    click: (selector) => stream.send("click", { selector }),
    fill: (selector, text) => stream.send("fill", { selector, text }),
    type: (selector, text) => stream.send("type", { selector, text }),
    press: (key) => stream.send("press", { key }),
    hover: (selector) => stream.send("hover", { selector }),
    check: (selector) => stream.send("check", { selector }),
    select: (selector, value) => stream.send("select", { selector, value }),
    async text(selector: string): Promise<string> {
      return (await stream.send<{ text: string }>("get", { what: "WHAT_TEXT", selector })).text;
    },
    async evaluate(script: string): Promise<string> {
      return (await stream.send<{ result: { stringValue: string } }>("evaluate", { script })).result.stringValue;
    },
    screenshot: (fullPage) => file("screenshot", { fullPage }),
    pdf: () => file("pdf", {}),
    download: (selector) => file("download", { selector }),
    upload: (selector, path) =>
      stream.send("upload", { selector, files: [{ name: basename(path), data: readFileSync(path) }] }),
    snapshot: () => whole("snapshot", { maxChars: MAX_SNAPSHOT_CHARS }),
    markdown: () => whole("content", {}),
    [Symbol.asyncDispose]: () => stream[Symbol.asyncDispose](),
  };
}
