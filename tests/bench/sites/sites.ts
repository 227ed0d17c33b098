import { fork } from "node:child_process";
import { join } from "node:path";

export interface Sites extends Disposable {
  /** The URL of `path` on a site that no tool has seen. */
  onNewSite(path: string): string;
}

export async function startSites(pythonDocs: string): Promise<Sites> {
  const server = fork(join(import.meta.dirname, "server.ts"), [pythonDocs]);
  const port = await new Promise<number>((resolve, reject) => {
    server.once("message", resolve);
    server.once("exit", () => reject(new Error("the site server stopped")));
  });
  let used = 0;
  return {
    onNewSite(path: string): string {
      used++;
      return `http://127.${1 + (used >> 8)}.${used & 255}.1:${port}${path}`;
    },
    [Symbol.dispose](): void {
      server.kill();
    },
  };
}
