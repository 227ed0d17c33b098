import { readFileSync } from "node:fs";
import type { Browser } from "playwright-core";
import type { Page } from "../sites/pages.ts";
import { markdownThrough } from "./markdown.ts";
import { type Delivered, inMemory, type Session } from "./session.ts";
import { VIEWPORT } from "./tool.ts";

export async function openPlaywrightSession(browser: Browser): Promise<Session> {
  const context = await browser.newContext({ viewport: VIEWPORT });
  const tab = await context.newPage();
  return {
    async navigate(url: string, page: Page): Promise<void> {
      await tab.goto(url);
      for (const selector of page.renderedWhen) await tab.locator(selector).first().waitFor({ state: "attached" });
    },
    click: (selector) => tab.locator(selector).click(),
    fill: (selector, text) => tab.locator(selector).fill(text),
    type: (selector, text) => tab.locator(selector).pressSequentially(text),
    press: (key) => tab.keyboard.press(key),
    hover: (selector) => tab.locator(selector).hover(),
    check: (selector) => tab.locator(selector).check(),
    select: (selector, value) => tab.locator(selector).selectOption(value),
    text: (selector) => tab.locator(selector).innerText(),
    evaluate: (expression) => tab.evaluate<string>(expression),
    screenshot: (fullPage) => tab.screenshot({ fullPage }).then(inMemory),
    pdf: () => tab.pdf({ printBackground: true }).then(inMemory),
    async download(selector: string): Promise<Delivered> {
      const [download] = await Promise.all([tab.waitForEvent("download"), tab.locator(selector).click()]);
      const path = await download.path();
      return () => readFileSync(path);
    },
    upload: (selector, path) => tab.locator(selector).setInputFiles(path),
    markdown: () => markdownThrough((expression) => tab.evaluate(expression)),
    snapshot: () => tab.ariaSnapshot({ mode: "ai" }),
    [Symbol.asyncDispose]: () => context.close(),
  };
}
