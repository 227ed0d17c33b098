// The right answers: what plain Chromium shows once a page has gone quiet. Never timed.

import type { Page } from "../sites/pages.ts";
import type { Sites } from "../sites/sites.ts";
import { launchPlaywright } from "./playwright.ts";
import { type Programs, VIEWPORT } from "./tool.ts";

/** Each page's text, by path. Ignores `renderedWhen`, so a selector that matches too early shows as a difference. */
export async function referenceTexts(
  programs: Programs,
  sites: Sites,
  pages: readonly Page[],
): Promise<Map<string, string>> {
  await using browser = await launchPlaywright(programs);
  const texts = new Map<string, string>();
  for (const { path } of pages) {
    await using tab = await browser.newPage({ viewport: VIEWPORT });
    const response = await tab.goto(sites.onNewSite(path), { waitUntil: "networkidle" });
    if (!response?.ok()) throw new Error(`${path} is missing from its package`);
    texts.set(path, await tab.innerText("body"));
  }
  return texts;
}
