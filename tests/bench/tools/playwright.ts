import { type Browser, chromium, type LaunchOptions } from "playwright-core";
import { packageVersion, readsInFreshTabs } from "./peer.ts";
import { openPlaywrightSession } from "./playwright-session.ts";
import { PLAYWRIGHT_NAME, type Programs, type Tool, VIEWPORT } from "./tool.ts";

export function playwrightOptions(programs: Programs): LaunchOptions {
  return { executablePath: programs.chromium, chromiumSandbox: true };
}

export function launchPlaywright(programs: Programs): Promise<Browser> {
  return chromium.launch(playwrightOptions(programs));
}

async function pidOf(browser: Browser): Promise<number | undefined> {
  const protocol = await browser.newBrowserCDPSession();
  const { processInfo } = await protocol.send("SystemInfo.getProcessInfo");
  await protocol.detach();
  return processInfo.find(({ type }) => type === "browser")?.id;
}

export async function startPlaywright(programs: Programs): Promise<Tool> {
  const browser = await launchPlaywright(programs);
  return {
    name: PLAYWRIGHT_NAME,
    pid: await pidOf(browser),
    version: packageVersion("playwright-core"),
    ...readsInFreshTabs(async () => {
      const context = await browser.newContext({ viewport: VIEWPORT });
      const tab = await context.newPage();
      return { goto: (url) => tab.goto(url), evaluate: (source) => tab.evaluate(source), close: () => context.close() };
    }),
    openSession: () => openPlaywrightSession(browser),
    [Symbol.asyncDispose]: () => browser.close(),
  };
}
