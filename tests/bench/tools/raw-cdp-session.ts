// Each command as the fewest messages that do it, sent together wherever none needs another's reply.

import type { Page } from "../sites/pages.ts";
import type { Cdp } from "./cdp-pipe.ts";
import { openCdpTab } from "./cdp-tab.ts";
import { type Downloads, watchDownloads } from "./downloads.ts";
import { elementSource, readSource, textSource } from "./peer.ts";
import type { Delivered, Session } from "./session.ts";

const CONTROL_KEYS: Record<string, string> = { Enter: "\r", Backspace: "\b" };

function decoded({ data }: { data: string }): Delivered {
  return () => Buffer.from(data, "base64");
}

function keyEvents(key: string): object[] {
  const text = CONTROL_KEYS[key] ?? key;
  const windowsVirtualKeyCode = text.toUpperCase().charCodeAt(0);
  return [
    { type: "keyDown", key, text, windowsVirtualKeyCode },
    { type: "keyUp", key, windowsVirtualKeyCode },
  ];
}

export async function openRawCdpSession(cdp: Cdp): Promise<Session> {
  const tab = await openCdpTab(cdp);
  const open = new AsyncDisposableStack();
  open.defer(tab.close);
  const on = <Value>(selector: string, action: string): Promise<Value> =>
    tab.evaluate(`((element) => { ${action} })(${elementSource(selector)})`);
  const keys = (names: string[]): Promise<unknown> =>
    Promise.all(names.flatMap(keyEvents).map((event) => tab.send("Input.dispatchKeyEvent", event)));
  const mouse = async (selector: string, events: object[]): Promise<unknown> => {
    const centre = await on<object>(
      selector,
      "const { x, y, width, height } = element.getBoundingClientRect(); return { x: x + width / 2, y: y + height / 2 }",
    );
    const all = [{ type: "mouseMoved" }, ...events];
    return await Promise.all(all.map((event) => tab.send("Input.dispatchMouseEvent", { ...centre, ...event })));
  };
  const click = (selector: string): Promise<unknown> =>
    mouse(
      selector,
      ["mousePressed", "mouseReleased"].map((type) => ({ type, button: "left", clickCount: 1 })),
    );
  const startDownloads = async (): Promise<Downloads> => {
    const downloads = open.use(watchDownloads());
    cdp.listen("Browser.downloadProgress", downloads.onProgress);
    await cdp.send("Browser.setDownloadBehavior", { ...downloads.behavior, browserContextId: tab.browserContextId });
    return downloads;
  };
  let downloads: Downloads | undefined;
  return {
    async navigate(url: string, page: Page): Promise<void> {
      await tab.goto(url);
      if (page.renderedWhen.length > 0) await tab.evaluate(readSource(page));
    },
    click,
    async fill(selector: string, text: string): Promise<unknown> {
      await on(selector, "element.focus(); element.select()");
      return await tab.send("Input.insertText", { text });
    },
    type: (selector, text) => on(selector, "element.focus()").then(() => keys([...text])),
    press: (key) => keys([key]),
    hover: (selector) => mouse(selector, []),
    check: click,
    select: (selector, value) =>
      on(
        selector,
        `element.value = ${JSON.stringify(value)}; element.dispatchEvent(new Event("change", { bubbles: true }))`,
      ),
    text: (selector) => tab.evaluate(textSource(selector)),
    evaluate: tab.evaluate,
    screenshot: (fullPage) =>
      tab
        .send<{ data: string }>("Page.captureScreenshot", { captureBeyondViewport: fullPage, optimizeForSpeed: true })
        .then(decoded),
    pdf: () =>
      tab.send<{ data: string }>("Page.printToPDF", { printBackground: true, generateTaggedPDF: false }).then(decoded),
    async download(selector: string): Promise<Delivered> {
      downloads ??= await startDownloads();
      return await downloads.after(() => click(selector));
    },
    async upload(selector: string, path: string): Promise<unknown> {
      const expression = elementSource(selector);
      const { result } = await tab.send<{ result: { objectId: string } }>("Runtime.evaluate", { expression });
      return await tab.send("DOM.setFileInputFiles", { objectId: result.objectId, files: [path] });
    },
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}
