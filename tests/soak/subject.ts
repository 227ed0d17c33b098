// A server under test, and what it holds of the machine.
import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { commandLineOf, familyOf, megabytesOf, sum, threadsOf } from "../bench/process-usage.ts";
import { type Server, startServer } from "../clients/support/server.ts";
import { type Site, startSite } from "../clients/support/site.ts";
import { HOSTILE_SITE } from "./hostile-pages.ts";
import { SHOP_PAGES } from "./shop.ts";

export const AGENTS = ["first", "second", "third"] as const;
export type Agent = (typeof AGENTS)[number];
export const KEYS = Object.fromEntries(AGENTS.map((agent) => [agent, randomUUID()])) as Record<Agent, string>;

export interface Subject extends AsyncDisposable {
  name: string;
  server: Server;
  /** Its temporary folder, which holds Chromium's profiles. */
  scratch: string;
}

export const startSites = (): Promise<Site> => startSite({ ...SHOP_PAGES, ...HOSTILE_SITE }, "0.0.0.0");

const filesIn = (folder: string): string[] => readdirSync(folder, { recursive: true, encoding: "utf8" });

/** Disposing of it stops it, and adds what it left behind to `violations`. */
export async function startSubject(
  name: string,
  violations: string[],
  config: object = {},
  env: Record<string, string> = {},
): Promise<Subject> {
  const scratch = mkdtempSync(join(tmpdir(), "browserd-soak-"));
  // The session of a client that was dropped lasts until it is idle.
  const agents = AGENTS.map((agent) => ({ name: agent, apiKeyEnv: agent, browser: { idleTimeoutSeconds: 8 } }));
  const server = await startServer(
    { agents, allowPrivateHosts: ["127.0.0.0/8"], ...config },
    { ...KEYS, TMPDIR: scratch, ...env },
  );
  return {
    name,
    server,
    scratch,
    async [Symbol.asyncDispose](): Promise<void> {
      if (!commandLineOf(server.pid)) violations.push(`${name}: the server died:\n${server.output().slice(-3000)}`);
      const family = familyOf(server.pid);
      await server[Symbol.asyncDispose]();
      const orphans = family.filter((pid) => existsSync(`/proc/${pid}`));
      if (orphans.length > 0) violations.push(`${name}: ${orphans.length} processes outlived the server`);
      const left = filesIn(scratch);
      if (left.length > 0) violations.push(`${name}: ${left.length} files outlived the server, such as ${left[0]}`);
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}

/** A script that launches one has the same flags, but one thread. */
export const isBrowser = (pid: number): boolean =>
  /^(?!.*--type=).*--remote-debugging-pipe/.test(commandLineOf(pid)) && threadsOf(pid) > 1;
export const isRenderer = (pid: number): boolean => commandLineOf(pid).includes("--type=renderer");
export const chromiumOf = ({ server }: Subject): number[] => familyOf(server.pid).slice(1);

function descriptorsOf(pid: number): number {
  return existsSync(`/proc/${pid}`) ? readdirSync(`/proc/${pid}/fd`).length : 0;
}

export interface Measure {
  of(subject: Subject): number;
  /** The most that it may be in the end, from what it was after warm-up. */
  allowed(before: number): number;
}

export const MEASURES: Record<string, Measure> = {
  "browserd, MB": { of: ({ server }) => megabytesOf(server.pid), allowed: (before) => before * 1.25 + 20 },
  "browserd, descriptors": { of: ({ server }) => descriptorsOf(server.pid), allowed: (before) => before + 8 },
  "browserd, threads": { of: ({ server }) => threadsOf(server.pid), allowed: (before) => before + 4 },
  "Chromium, MB": { of: (subject) => sum(chromiumOf(subject), megabytesOf), allowed: (before) => before * 1.5 },
  "Chromium, descriptors": {
    of: (subject) => sum(chromiumOf(subject).filter(isBrowser), descriptorsOf),
    allowed: (before) => before * 1.1,
  },
  "Chromium, threads": { of: (subject) => sum(chromiumOf(subject), threadsOf), allowed: (before) => before * 1.15 },
  "Chromium, processes": { of: (subject) => chromiumOf(subject).length, allowed: (before) => before + 2 },
  "Temporary files": { of: ({ scratch }) => filesIn(scratch).length, allowed: (before) => before * 1.1 },
};

export async function gaugeOf({ server }: Subject, name: string): Promise<number> {
  const metrics = await (await fetch(`${server.origin}/metrics`)).text();
  return Number(new RegExp(`^browserd_${name} (.*)`, "m").exec(metrics)?.[1]);
}
