import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "../sites/pages.ts";
import type { AgentBrowserCli } from "./agent-browser-cli.ts";
import { markdownThrough } from "./markdown.ts";
import type { Delivered, Session } from "./session.ts";

/** A session in the window that `cli` has open. */
export function agentBrowserSession(cli: AgentBrowserCli, close: () => Promise<void>): Session {
  const evaluate = async (expression: string): Promise<string> =>
    (await cli.run<{ result: string }>("eval", expression)).result;
  const saved = async (name: string, ...command: string[]): Promise<Delivered> => {
    const path = join(cli.folder, name);
    await cli.run(...command, path);
    return () => readFileSync(path);
  };
  return {
    async navigate(url: string, page: Page): Promise<void> {
      await cli.run("open", url);
      for (const selector of page.renderedWhen) await cli.run("wait", selector);
    },
    click: (selector) => cli.run("click", selector),
    fill: (selector, text) => cli.run("fill", selector, text),
    // Its own type only inserts text, and the page sees no keys.
    type: (selector, text) =>
      cli.batch([["focus", selector], ...[...text].map((key) => ["press", key === " " ? "Space" : key])]),
    press: (key) => cli.run("press", key),
    hover: (selector) => cli.run("hover", selector),
    check: (selector) => cli.run("check", selector),
    select: (selector, value) => cli.run("select", selector, value),
    text: async (selector) => (await cli.run<{ text: string }>("get", "text", selector)).text,
    evaluate,
    screenshot: (fullPage) => saved("page.png", "screenshot", ...(fullPage ? ["--full"] : [])),
    pdf: () => saved("page.pdf", "pdf"),
    download: (selector) => saved("download.bin", "download", selector),
    upload: (selector, path) => cli.run("upload", selector, path),
    snapshot: async () => (await cli.run<{ snapshot: string }>("snapshot")).snapshot,
    markdown: () => markdownThrough(evaluate),
    [Symbol.asyncDispose]: close,
  };
}
