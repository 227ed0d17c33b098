// What the peers share.

import { createRequire } from "node:module";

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
