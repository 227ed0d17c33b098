// Chromium over its debugging pipe, with nothing between the caller and the protocol.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { VIEWPORT } from "./tool.ts";

const FLAGS: readonly string[] = [
  "--remote-debugging-pipe",
  "--disable-gpu",
  "--disable-dev-shm-usage",
  "--hide-scrollbars",
  `--window-size=${VIEWPORT.width},${VIEWPORT.height}`,
];
const REPLY_TIMEOUT_MS = 60_000;

export interface Cdp extends AsyncDisposable {
  send<Result>(method: string, params?: object, sessionId?: string): Promise<Result>;
  /** The next event of this name. */
  next(method: string, sessionId?: string): Promise<unknown>;
  /** Every event of this name from the browser itself. */
  listen<Params>(method: string, listener: (params: Params) => void): void;
}

function eventName(method: string, sessionId = "browser"): string {
  return `${sessionId} ${method}`;
}

export function launchCdp(chromium: string): Cdp {
  const profile = mkdtempDisposableSync(join(tmpdir(), "raw-cdp-"));
  const browser = spawn(chromium, [...FLAGS, `--user-data-dir=${profile.path}`], {
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const exited = once(browser, "exit");
  const messages = new EventEmitter().setMaxListeners(0);
  let partial = "";
  (browser.stdio[4] as Readable).setEncoding("utf8").on("data", (chunk: string) => {
    const pieces = chunk.split("\0");
    pieces[0] = partial + pieces[0];
    partial = pieces.pop() ?? "";
    for (const message of pieces.map((piece) => JSON.parse(piece))) {
      messages.emit(String(message.id ?? eventName(message.method, message.sessionId)), message);
    }
  });
  const messageNamed = async (name: string): Promise<{ result: unknown; error?: { message: string } }> =>
    (await once(messages, name, { signal: AbortSignal.timeout(REPLY_TIMEOUT_MS) }))[0];
  let lastId = 0;
  const write = (method: string, params?: object, sessionId?: string): number => {
    (browser.stdio[3] as Writable).write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    return lastId;
  };
  return {
    async send<Result>(method: string, params?: object, sessionId?: string): Promise<Result> {
      const { result, error } = await messageNamed(String(write(method, params, sessionId)));
      if (error) throw new Error(`${method} failed: ${error.message}`);
      return result as Result;
    },
    next: (method, sessionId) => messageNamed(eventName(method, sessionId)),
    listen: (method, listener) => messages.on(eventName(method), ({ params }) => listener(params)),
    async [Symbol.asyncDispose](): Promise<void> {
      write("Browser.close");
      await exited;
      profile.remove();
    },
  };
}
