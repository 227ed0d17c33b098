import type { Page } from "../sites/pages.ts";
import { type CommandStream, MAX_SNAPSHOT_CHARS } from "./command-stream.ts";
import type { Session } from "./session.ts";

export async function navigateUntilRendered(stream: CommandStream, url: string, page: Page): Promise<void> {
  await stream.send("navigate", { url });
  for (const selector of page.renderedWhen) await stream.send("wait", { selector, state: "STATE_ATTACHED" });
}

/** The session owns `stream`. */
export async function openBrowserdSession(stream: CommandStream): Promise<Session> {
  await stream.send("sessionOpen");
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
    async screenshot(): Promise<Buffer> {
      const chunks = await stream.sendForChunks<{ data: Buffer }>("screenshot", {});
      return Buffer.concat(chunks.map(({ data }) => data));
    },
    async snapshot(): Promise<string> {
      const { snapshot, truncated } = await stream.send<{ snapshot: string; truncated: boolean }>("snapshot", {
        maxChars: MAX_SNAPSHOT_CHARS,
      });
      if (truncated) throw new Error("the snapshot was cut");
      return snapshot;
    },
    [Symbol.asyncDispose]: () => stream[Symbol.asyncDispose](),
  };
}
