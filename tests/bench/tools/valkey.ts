// A real Valkey that keeps a log on disk, as the Helm chart's does.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freeAddress } from "../../clients/support/server.ts";

export interface Valkey extends AsyncDisposable {
  url: string;
  pid: number;
  usedBytes(): number;
}

/** Another Valkey with the same `kept` is this one restarted. */
export async function startValkey(kept?: { address: string; folder: string }): Promise<Valkey> {
  const address = kept?.address ?? (await freeAddress());
  const port = address.split(":")[1] as string;
  const folder = kept?.folder ?? mkdtempSync(join(tmpdir(), "browserd-valkey-"));
  const flags = ["--bind", "127.0.0.1", "--port", port, "--dir", folder, "--appendonly", "yes", "--save", ""];
  const server = spawn("valkey-server", flags, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  await new Promise<void>((resolve, reject) => {
    server.stdout.on("data", (chunk: Buffer) => chunk.includes("Ready to accept") && resolve());
    exited.then(() => reject(new Error("Valkey did not start")), reject);
  });
  return {
    url: `redis://${address}`,
    pid: server.pid as number,
    usedBytes(): number {
      const info = execFileSync("valkey-cli", ["-p", port, "info", "memory"], { encoding: "utf8" });
      return Number(/^used_memory:(\d+)/m.exec(info)?.[1]);
    },
    async [Symbol.asyncDispose](): Promise<void> {
      server.kill();
      await exited;
      if (!kept) rmSync(folder, { recursive: true, force: true });
    },
  };
}
