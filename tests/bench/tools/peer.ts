// What the peers share.

import { createRequire } from "node:module";
import type { Page } from "../sites/pages.ts";
import type { Reading, Tool } from "./tool.ts";

export function packageVersion(name: string): string {
  return (createRequire(import.meta.url)(`${name}/package.json`) as { version: string }).version;
}

/**
 * Runs in the page, and gives its text as soon as every selector matches. This is cheaper than either peer's own
 * waits: one round trip, no polling and no quiet period.
 */
export function textOnceRendered(selectors: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    const check = (): void => {
      if (!selectors.every((selector) => document.querySelector(selector))) return;
      observer.disconnect();
      // biome-ignore lint/performance/useDomNodeTextContent: a read is the text that a person sees.
      resolve(document.body.innerText);
    };
    const observer = new MutationObserver(check);
    observer.observe(document, { childList: true, subtree: true });
    setTimeout(() => reject(new Error(`${location.pathname} never showed ${selectors.join(" and ")}`)), 30_000);
    check();
  });
}

/** The expression that calls `inPage` with `argument`. */
export function callSource<Argument>(inPage: (argument: Argument) => unknown, argument: Argument): string {
  return `(${inPage})(${JSON.stringify(argument)})`;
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
      const text = (await tab.evaluate(callSource(textOnceRendered, page.renderedWhen))) as string;
      return { text, release: tab.close };
    },
  };
}
