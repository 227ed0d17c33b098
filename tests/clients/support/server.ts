// A real `browserd serve` on ports and a data folder of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { eventually } from "./eventually.ts";
import { fromEnvironment } from "./programs.ts";

export interface Server extends AsyncDisposable {
  /** Of gRPC, as "host:port". */
  address: string;
  /** Of the HTTP port, as "http://host:port". */
  origin: string;
  pid: number;
  /** The log rows of one kind so far. */
  logged(event: string): Record<string, unknown>[];
  /** All that it has written so far. */
  output(): string;
}

export async function freeAddress(): Promise<string> {
  await using listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  return `127.0.0.1:${(listener.address() as AddressInfo).port}`;
}

/** `config` wins over defaults that let pages reach 127.0.0.1. */
export async function startServer(config: object = {}, env: Record<string, string> = {}): Promise<Server> {
  await using starting = new AsyncDisposableStack();
  const folder = mkdtempSync(join(tmpdir(), "browserd-test-"));
  starting.defer(() => rmSync(folder, { recursive: true, force: true }));
  const settings = {
    listen: "127.0.0.1:0",
    httpListen: "127.0.0.1:0",
    dataDir: join(folder, "data"),
    allowPrivateHosts: ["127.0.0.1"],
    shutdownGraceSeconds: 0,
    ...config,
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify(settings));

  const child = spawn(fromEnvironment("BROWSERD"), ["serve", "--config", join(folder, "config.json")], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  starting.defer(async () => {
    child.kill();
    await exited;
  });
  const lines: string[] = [];
  let ended = false;
  createInterface(child.stderr)
    .on("line", (line) => lines.push(line))
    .on("close", () => {
      ended = true;
    });
  const logged = (event: string): Record<string, unknown>[] =>
    lines
      .filter((line) => line.startsWith("{"))
      .map((line) => JSON.parse(line))
      .filter((row) => row.event === event);
  await eventually(() => ended || logged("server.listening").length > 0);
  if (ended) throw new Error(`browserd did not start:\n${lines.join("\n")}`);

  const [{ address, httpAddress } = {}] = logged("server.listening");
  const running = starting.move();
  return {
    address: `${address}`,
    origin: `http://${httpAddress}`,
    pid: child.pid as number,
    logged,
    output: () => lines.join("\n"),
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
