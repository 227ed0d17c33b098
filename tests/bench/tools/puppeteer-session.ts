import type { Browser, ElementHandle, KeyInput } from "puppeteer-core";
import type { Page } from "../sites/pages.ts";
import { type Downloads, watchDownloads } from "./downloads.ts";
import { markdownThrough } from "./markdown.ts";
import { textSource } from "./peer.ts";
import { type Delivered, inMemory, type Session } from "./session.ts";

export async function openPuppeteerSession(browser: Browser): Promise<Session> {
  const context = await browser.createBrowserContext();
  const tab = await context.newPage();
  const open = new AsyncDisposableStack();
  open.defer(() => context.close());
  const startDownloads = async (): Promise<Downloads> => {
    const downloads = open.use(watchDownloads());
    const protocol = open.adopt(await browser.target().createCDPSession(), (attached) => attached.detach());
    protocol.on("Browser.downloadProgress", downloads.onProgress);
    await protocol.send("Browser.setDownloadBehavior", { ...downloads.behavior, browserContextId: context.id });
    return downloads;
  };
  let downloads: Downloads | undefined;
  return {
    async navigate(url: string, page: Page): Promise<void> {
      await tab.goto(url);
      for (const selector of page.renderedWhen) await tab.waitForSelector(selector);
    },
    click: (selector) => tab.locator(selector).click(),
    // Its default types short texts key by key, which is slower.
    fill: (selector, text) => tab.locator(selector).fill(text, { typingThreshold: 0 }),
    type: (selector, text) => tab.type(selector, text),
    press: (key) => tab.keyboard.press(key as KeyInput),
    hover: (selector) => tab.locator(selector).hover(),
    // Its fill would set the box by script, with no click.
    check: (selector) => tab.locator(selector).click(),
    select: (selector, value) => tab.select(selector, value),
    text: (selector) => tab.evaluate(textSource(selector)) as Promise<string>,
    evaluate: (expression) => tab.evaluate(expression) as Promise<string>,
    screenshot: (fullPage) => tab.screenshot({ fullPage }).then(inMemory),
    pdf: () => tab.pdf({ printBackground: true, tagged: false }).then(inMemory),
    async download(selector: string): Promise<Delivered> {
      downloads ??= await startDownloads();
      return await downloads.after(() => tab.locator(selector).click());
    },
    upload: async (selector, path) => ((await tab.$(selector)) as ElementHandle<HTMLInputElement>).uploadFile(path),
    snapshot: async () => JSON.stringify(await tab.accessibility.snapshot({ includeIframes: true })),
    markdown: () => markdownThrough((expression) => tab.evaluate(expression)),
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}
