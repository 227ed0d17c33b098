import { type Browser, chromium } from "playwright-core";
import type { Page } from "../sites/pages.ts";
import { packageVersion, textOnceRendered } from "./peer.ts";
import { openPlaywrightSession } from "./playwright-session.ts";
import { type Programs, type Reading, type Tool, VIEWPORT } from "./tool.ts";

export function launchPlaywright(programs: Programs): Promise<Browser> {
  return chromium.launch({ executablePath: programs.chromium, chromiumSandbox: true });
}

export async function startPlaywright(programs: Programs): Promise<Tool> {
  const browser = await launchPlaywright(programs);
  return {
    name: "Playwright",
    version: packageVersion("playwright-core"),
    async read(url: string, page: Page): Promise<Reading> {
      const context = await browser.newContext({ viewport: VIEWPORT });
      const tab = await context.newPage();
      await tab.goto(url);
      return { text: await tab.evaluate(textOnceRendered, page.renderedWhen), release: () => context.close() };
    },
    openSession: () => openPlaywrightSession(browser),
    [Symbol.asyncDispose]: () => browser.close(),
  };
}
