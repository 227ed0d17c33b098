// A page in a fresh context, with only the Page domain on.

import type { Cdp } from "./cdp-pipe.ts";

export interface CdpTab {
  browserContextId: string;
  send<Result>(method: string, params?: object): Promise<Result>;
  goto(url: string): Promise<unknown>;
  evaluate<Value>(expression: string): Promise<Value>;
  close(): Promise<void>;
}

export async function openCdpTab(cdp: Cdp): Promise<CdpTab> {
  const { browserContextId } = await cdp.send<{ browserContextId: string }>("Target.createBrowserContext");
  const target = await cdp.send<{ targetId: string }>("Target.createTarget", { url: "about:blank", browserContextId });
  const { sessionId } = await cdp.send<{ sessionId: string }>("Target.attachToTarget", { ...target, flatten: true });
  const send = <Result>(method: string, params?: object): Promise<Result> => cdp.send(method, params, sessionId);
  // Waits out the blank page's load, which `goto` would otherwise take for its own.
  const loaded = `document.readyState === "complete" || new Promise((resolve) => (onload = () => resolve()))`;
  await send("Runtime.evaluate", { expression: loaded, awaitPromise: true });
  await send("Page.enable");
  return {
    browserContextId,
    send,
    goto: (url) => Promise.all([cdp.next("Page.loadEventFired", sessionId), send("Page.navigate", { url })]),
    async evaluate<Value>(expression: string): Promise<Value> {
      const { result, exceptionDetails } = await send<{ result: { value: Value }; exceptionDetails?: object }>(
        "Runtime.evaluate",
        { expression, returnByValue: true, awaitPromise: true },
      );
      if (exceptionDetails) throw new Error(`a script failed: ${JSON.stringify(exceptionDetails)}`);
      return result.value;
    },
    close: () => cdp.send("Target.disposeBrowserContext", { browserContextId }),
  };
}
