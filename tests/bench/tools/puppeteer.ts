import { launch } from "puppeteer-core";
import { packageVersion, readsInFreshTabs } from "./peer.ts";
import { type Programs, type Tool, VIEWPORT } from "./tool.ts";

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
    ...readsInFreshTabs(async () => {
      const context = await browser.createBrowserContext();
      const tab = await context.newPage();
      return { goto: (url) => tab.goto(url), evaluate: (source) => tab.evaluate(source), close: () => context.close() };
    }),
    [Symbol.asyncDispose]: () => browser.close(),
  };
}
