// The right answers: what plain Chromium shows once a page has gone quiet. Never timed.

import { eachAtOnce } from "../at-once.ts";
import type { Page } from "../sites/pages.ts";
import type { Sites } from "../sites/sites.ts";
import { launchPlaywright } from "./playwright.ts";
import { type Programs, VIEWPORT } from "./tool.ts";

const AT_ONCE = 4;
const QUIET_MS = 500;

/** Each page's text, by path. Waits past `renderedWhen`, so a selector that matches too early shows as a difference. */
export async function referenceTexts(
  programs: Programs,
  sites: Sites,
  pages: readonly Page[],
): Promise<Map<string, string>> {
  await using browser = await launchPlaywright(programs);
  const texts = new Map<string, string>();
  await eachAtOnce(AT_ONCE, pages, async ({ path, renderedWhen }) => {
    await using tab = await browser.newPage({ viewport: VIEWPORT });
    const response = await tab.goto(sites.onNewSite(path));
    if (!response?.ok()) throw new Error(`${path} is missing from its package`);
    for (const selector of renderedWhen) await tab.locator(selector).first().waitFor({ state: "attached" });
    await Promise.all([tab.waitForLoadState("networkidle"), tab.waitForTimeout(QUIET_MS)]);
    // An embedded drawing is a frame with no body.
    const shown = tab.frames().map((frame) => frame.evaluate<string>('document.body?.innerText ?? ""'));
    texts.set(path, (await Promise.all(shown)).join("\n"));
  });
  return texts;
}
