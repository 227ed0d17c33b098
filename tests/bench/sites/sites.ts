import { fork } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { siteFolders } from "./folders.ts";
import type { Page } from "./pages.ts";

/** Added to each response of the delayed network. */
export const DELAY_MS = 40;

export type Network = "loopback" | "delayed";
export type Ports = Record<Network, number>;

export const NETWORK_LABELS: Record<Network, string> = { loopback: "loopback", delayed: `+${DELAY_MS} ms` };
export const NETWORKS: readonly Network[] = ["loopback", "delayed"];

export interface Sites extends Disposable {
  /** The URL of `path` on a site that no tool has seen. Every site has every page. */
  onNewSite(path: string, network?: Network): string;
  /** Pages of one packaged site, picked blind: evenly spaced through them all, by name. */
  sample(site: string, count: number): Page[];
}

export async function startSites(docs: string): Promise<Sites> {
  const server = fork(join(import.meta.dirname, "server.ts"), [docs]);
  const ports = await new Promise<Ports>((resolve, reject) => {
    server.once("message", resolve);
    server.once("exit", () => reject(new Error("the site server stopped")));
  });
  let used = 0;
  return {
    onNewSite(path: string, network: Network = "loopback"): string {
      used++;
      return `http://127.${1 + (used >> 8)}.${used & 255}.1:${ports[network]}${path}`;
    },
    sample(site: string, count: number): Page[] {
      const folder = siteFolders(docs)[site];
      const files = globSync("**/*.html", { cwd: folder }).toSorted();
      // The peers fail on a page that only leads to another, so the next one stands in for it.
      const stays = (file: string): boolean =>
        !readFileSync(`${folder}/${file}`, "latin1").includes('http-equiv="refresh"');
      return Array.from({ length: count }, (_, index) => ({
        path: `/${site}/${files.slice(Math.floor(((index + 0.5) * files.length) / count)).find(stays)}`,
        renderedWhen: [],
      }));
    },
    [Symbol.dispose](): void {
      server.kill();
    },
  };
}
