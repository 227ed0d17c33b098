import { launch } from "puppeteer-core";
import type { Page } from "../sites/pages.ts";
import { packageVersion, textOnceRendered } from "./peer.ts";
import { type Programs, type Reading, type Tool, VIEWPORT } from "./tool.ts";

export async function startPuppeteer(programs: Programs): Promise<Tool> {
  const browser = await launch({
    executablePath: programs.chromium,
    headless: "shell",
    pipe: true,
    defaultViewport: VIEWPORT,
  });
  return {
    name: "Puppeteer",
    version: packageVersion("puppeteer-core"),
    async read(url: string, page: Page): Promise<Reading> {
      const context = await browser.createBrowserContext();
      const tab = await context.newPage();
      await tab.goto(url);
      return { text: await tab.evaluate(textOnceRendered, page.renderedWhen), release: () => context.close() };
    },
    [Symbol.asyncDispose]: () => browser.close(),
  };
}
