// browserd as a caller meets it: a server with default settings, over gRPC.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client, credentials } from "@grpc/grpc-js";
import { openBrowserdSession } from "./browserd-session.ts";
import { CommandStream } from "./command-stream.ts";
import type { ExecuteRequest, ExecuteResponse } from "./execute.ts";
import { unaryMethod } from "./service.ts";
import { OUR_NAME, type Programs, type Reading, type Tool } from "./tool.ts";

const START_TIMEOUT_MS = 30_000;
const KEPT_LOG_CHARS = 4000;

export interface Browserd extends Tool {
  pid: number;
  address: string;
  readAs(key: string, url: string): Promise<unknown>;
  openCommandStream(sessionKey?: string): CommandStream;
  execute(request: ExecuteRequest): Promise<ExecuteResponse>;
}

export async function freeAddress(): Promise<string> {
  await using listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  return `127.0.0.1:${(listener.address() as AddressInfo).port}`;
}

export async function startBrowserd(programs: Programs, moreFlags: Record<string, string> = {}): Promise<Browserd> {
  await using starting = new AsyncDisposableStack();
  const dataDir = starting.adopt(mkdtempSync(join(tmpdir(), "browserd-bench-")), (folder) =>
    rmSync(folder, { recursive: true, force: true }),
  );
  const address = await freeAddress();
  const flags = {
    "--listen": address,
    "--http-listen": await freeAddress(),
    "--data-dir": dataDir,
    "--chromium": programs.chromium,
    "--allow-private-host": "127.0.0.0/8",
    ...moreFlags,
  };
  const server = spawn(programs.browserd, ["serve", ...Object.entries(flags).flat()], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  await once(server, "spawn");
  let log = "";
  server.stderr.on("data", (chunk: Buffer) => {
    log = (log + chunk).slice(-KEPT_LOG_CHARS);
  });
  const failWithLog = (cause: unknown): never => {
    throw new Error(`browserd failed; its log ends:\n${log}`, { cause });
  };
  const exited = once(server, "exit");
  starting.defer(async () => {
    server.kill("SIGINT");
    await exited;
  });

  const client = starting.adopt(
    new Client(address, credentials.createInsecure(), { "grpc.max_receive_message_length": -1 }),
    (opened) => opened.close(),
  );
  const ready = promisify(client.waitForReady.bind(client))(Date.now() + START_TIMEOUT_MS);
  await Promise.race([ready, exited.then(([status]) => Promise.reject(`exit status ${status}`))]).catch(failWithLog);
  const read = unaryMethod<{ url: string }, { content: string; truncated: boolean }>(client, "Read");

  const running = starting.move();
  return {
    name: OUR_NAME,
    address,
    pid: server.pid as number,
    async read(url: string): Promise<Reading> {
      const { content, truncated } = await read({ url }).catch(failWithLog);
      return { text: content, truncated, release: () => Promise.resolve() };
    },
    readAs: (key, url) => read({ url }, key),
    openSession: () => openBrowserdSession(new CommandStream(client)),
    openCommandStream: (sessionKey) => new CommandStream(client, sessionKey),
    execute: unaryMethod<ExecuteRequest, ExecuteResponse>(client, "Execute"),
    peakResidentBytes(): number {
      const status = readFileSync(`/proc/${server.pid}/status`, "utf8");
      return Number(/VmHWM:\s*(\d+) kB/.exec(status)?.[1]) * 1024;
    },
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
