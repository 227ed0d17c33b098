// What the peers share.

import { createRequire } from "node:module";
import type { Page } from "../sites/pages.ts";
import { type PageText, READ_CAP_CHARS, type Reading, type Tool } from "./tool.ts";

export function packageVersion(name: string): string {
  return (createRequire(import.meta.url)(`${name}/package.json`) as { version: string }).version;
}

/**
 * Runs in the page, and gives its text as soon as every selector matches. This is cheaper than either peer's own
 * waits: one round trip, no polling and no quiet period.
 */
function textOnceRendered(selectors: string[], cap: number): Promise<PageText> {
  return new Promise((resolve, reject) => {
    const check = (): void => {
      if (!selectors.every((selector) => document.querySelector(selector))) return;
      observer.disconnect();
      const frames = [...document.querySelectorAll("iframe")].map((frame) => frame.contentDocument);
      // biome-ignore lint/performance/useDomNodeTextContent: a read is the text that a person sees.
      const text = [document, ...frames].map((each) => each?.body.innerText ?? "").join("\n");
      resolve({ text: text.slice(0, cap), truncated: text.length > cap });
    };
    const observer = new MutationObserver(check);
    observer.observe(document, { childList: true, subtree: true });
    setTimeout(() => reject(new Error(`${location.pathname} never showed ${selectors.join(" and ")}`)), 30_000);
    check();
  });
}

/** The expression that reads `page`, up to the length that Read gives. */
export function readSource(page: Page): string {
  return `(${textOnceRendered})(${JSON.stringify(page.renderedWhen)}, ${READ_CAP_CHARS})`;
}

export function elementSource(selector: string): string {
  return `document.querySelector(${JSON.stringify(selector)})`;
}

export function textSource(selector: string): string {
  return `${elementSource(selector)}.innerText`;
}

/** A blank page in a fresh context, which `close` ends. */
export interface FreshTab {
  goto(url: string): Promise<unknown>;
  evaluate(expression: string): Promise<unknown>;
  close(): Promise<void>;
}

export function readsInFreshTabs(open: () => Promise<FreshTab>): Pick<Tool, "read" | "prepareRead"> {
  const ready: FreshTab[] = [];
  return {
    async prepareRead(): Promise<void> {
      ready.push(await open());
    },
    async read(url: string, page: Page): Promise<Reading> {
      const tab = ready.pop() ?? (await open());
      await tab.goto(url);
      return { ...((await tab.evaluate(readSource(page))) as PageText), release: tab.close };
    },
  };
}
