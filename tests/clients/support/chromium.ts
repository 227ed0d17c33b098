// A Chromium that browserd did not launch.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "./eventually.ts";
import { fromEnvironment } from "./programs.ts";

export interface Chromium extends AsyncDisposable {
  port: number;
  /** Of the browser's own socket. */
  path: string;
  /** The URLs of its open pages, in every context. */
  pages(): Promise<string[]>;
}

export async function startChromium(...extraFlags: string[]): Promise<Chromium> {
  const profile = mkdtempSync(join(tmpdir(), "remote-profile-"));
  const flags = ["--remote-debugging-port=0", "--site-per-process", `--user-data-dir=${profile}`, "about:blank"];
  const child = spawn(fromEnvironment("CHROMIUM"), [...extraFlags, ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  const exited = once(child, "exit");
  let said = "";
  child.stderr.on("data", (text) => {
    said += text;
  });
  const [, port, path = ""] = await eventually(() => /listening on ws:\/\/[\d.]+:(\d+)(\S+)\n/.exec(said));
  return {
    port: Number(port),
    path,
    async pages(): Promise<string[]> {
      const listed = await fetch(`http://127.0.0.1:${port}/json/list`);
      const targets = (await listed.json()) as { type: string; url: string }[];
      return targets.filter(({ type }) => type === "page").map(({ url }) => url);
    },
    async [Symbol.asyncDispose](): Promise<void> {
      process.kill(-(child.pid as number), "SIGKILL");
      await exited;
      rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
