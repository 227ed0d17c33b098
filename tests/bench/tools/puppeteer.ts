import { type LaunchOptions, launch } from "puppeteer-core";
import { packageVersion, readsInFreshTabs } from "./peer.ts";
import { openPuppeteerSession } from "./puppeteer-session.ts";
import { type Programs, type Tool, VIEWPORT } from "./tool.ts";

export function puppeteerOptions(programs: Programs): LaunchOptions {
  return { executablePath: programs.chromium, headless: "shell", pipe: true, defaultViewport: VIEWPORT };
}

export async function startPuppeteer(programs: Programs): Promise<Tool> {
  const browser = await launch(puppeteerOptions(programs));
  return {
    name: "Puppeteer",
    version: packageVersion("puppeteer-core"),
    ...readsInFreshTabs(async () => {
      const context = await browser.createBrowserContext();
      const tab = await context.newPage();
      return { goto: (url) => tab.goto(url), evaluate: (source) => tab.evaluate(source), close: () => context.close() };
    }),
    openSession: () => openPuppeteerSession(browser),
    [Symbol.asyncDispose]: () => browser.close(),
  };
}
