// What a session, a step and a read cost one replica and its store, and what that comes to for a fleet.

import { randomBytes } from "node:crypto";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cpuMsOf, endedChildrensCpuMsOf, familyOf, megabytesOf, sum, threadsOf } from "../process-usage.ts";
import { formatTable, type Report } from "../report.ts";
import { PAGES, type Page } from "../sites/pages.ts";
import { type Browserd, startBrowserd } from "../tools/browserd.ts";
import { navigateUntilRendered } from "../tools/browserd-session.ts";
import type { CommandStream } from "../tools/command-stream.ts";
import { startValkey, type Valkey } from "../tools/valkey.ts";
import { type Bench, skipped, toolsWith } from "./suite.ts";

const SESSIONS = 4 * PAGES.length;
const STEPS_EACH = 15;
const IDLE_SECONDS = 15;
// For the work that follows a reply: log rows, closing contexts and making the next ones.
const AFTERMATH_MS = 2000;

// The fleet that the figures are worked up to.
const FLEET = { sessions: 10_000, secondsPerStep: 10, secondsPerLoad: 60, secondsPerSession: 300 };

const COLUMNS = ["Chromium, CPU ms", "browserd, CPU ms", "Valkey, CPU ms", "Valkey, bytes"];
/** By COLUMNS. */
type Cost = number[];

function costSoFar(server: Browserd, store: Valkey): Cost {
  const family = familyOf(server.pid);
  const own = cpuMsOf(server.pid);
  return [sum(family, cpuMsOf) + sum(family, endedChildrensCpuMsOf) - own, own, cpuMsOf(store.pid), store.usedBytes()];
}

function footprint(server: Browserd): { megabytes: number; own: number; threads: number } {
  const family = familyOf(server.pid);
  return { megabytes: sum(family, megabytesOf), own: megabytesOf(server.pid), threads: sum(family, threadsOf) };
}

function perSecondOfFleet(costs: Record<"open" | "load" | "step" | "idle", Cost>): Cost {
  const each = (column: number): number =>
    (costs.idle[column] ?? 0) +
    (costs.step[column] ?? 0) / FLEET.secondsPerStep +
    (costs.load[column] ?? 0) / FLEET.secondsPerLoad +
    (costs.open[column] ?? 0) / FLEET.secondsPerSession;
  return COLUMNS.map((_, column) => each(column) * FLEET.sessions);
}

export async function sizingSuite({ sites, tools, programs }: Bench): Promise<Report> {
  if (toolsWith("openCommandStream", tools).length === 0) return skipped("Sizing");
  await using store = await startValkey();
  using folder = mkdtempDisposableSync(join(tmpdir(), "browserd-sizing-"));
  const config = join(folder.path, "config.json");
  writeFileSync(config, JSON.stringify({ store: store.url, pool: { maxSessions: SESSIONS + 1 } }));
  process.env.BROWSERD_SECRET_KEY = randomBytes(32).toString("base64");
  await using server = await startBrowserd(programs, { "--config": config });
  await using open = new AsyncDisposableStack();

  const costOfEach = async (count: number, work: (index: number) => Promise<unknown>): Promise<Cost> => {
    const before = costSoFar(server, store);
    for (let index = 0; index < count; index++) await work(index);
    await sleep(AFTERMATH_MS);
    return costSoFar(server, store).map((figure, column) => (figure - (before[column] ?? 0)) / count);
  };
  const pageOf = (index: number): Page => PAGES[index % PAGES.length] as Page;
  const readPage = (index: number): Promise<unknown> => server.read(sites.onNewSite(pageOf(index).path), pageOf(index));
  const streams: CommandStream[] = [];
  const streamOf = (index: number): CommandStream => streams[index % SESSIONS] as CommandStream;

  await costOfEach(2, readPage);
  const empty = footprint(server);
  const read = await costOfEach(SESSIONS, readPage);
  const opening = await costOfEach(SESSIONS, (index) => {
    streams.push(open.use(server.openCommandStream(`session-${index}`)));
    return streamOf(index).send("sessionOpen");
  });
  const load = await costOfEach(SESSIONS, (index) =>
    navigateUntilRendered(streamOf(index), sites.onNewSite(pageOf(index).path), pageOf(index)),
  );
  const step = await costOfEach(SESSIONS * STEPS_EACH, async (index) => {
    await streamOf(index).send("press", { key: "Tab" });
    await streamOf(index).send("snapshot");
  });
  const full = footprint(server);
  // A page collects its garbage once it has been left alone, which is no part of standing idle.
  await sleep(IDLE_SECONDS * 1000);
  const waiting = await costOfEach(1, () => sleep(IDLE_SECONDS * 1000 - AFTERMATH_MS));
  // What the store's memory does meanwhile is noise.
  const idle = waiting.map((figure) => figure / SESSIONS / IDLE_SECONDS).with(-1, 0);

  const each = (key: keyof typeof full): number => (full[key] - empty[key]) / SESSIONS;
  const fleet = perSecondOfFleet({ open: opening, load, step, idle });
  const costs = Object.entries({
    "Opening a session": opening,
    "Loading a page in it": load,
    "A step: a key press and a snapshot": step,
    "A second of standing idle": idle,
    "A read": read,
    [`A second of ${FLEET.sessions} sessions`]: fleet,
  }).map(([label, cost]) => [label, ...cost.map((figure) => figure.toFixed(figure < 10 ? 2 : 0))]);
  const figures = Object.entries({
    "MB of a replica with no session": empty.megabytes,
    "MB of each session": each("megabytes"),
    "MB of each session in browserd itself": each("own"),
    "Threads of each session": each("threads"),
  });
  return {
    title: "Sizing",
    tools: [server],
    rows: figures.map(([label, figure]) => ({ label, better: "lower", rounds: new Map([[server.name, [figure]]]) })),
    notes: [
      `${SESSIONS} sessions on ${PAGES.length} pages, each a site of its own. Memory is PSS, after the steps.`,
      `In the fleet, a session lasts ${FLEET.secondsPerSession} s, takes a step every ${FLEET.secondsPerStep} s and ` +
        `loads a page every ${FLEET.secondsPerLoad} s.\n\n${formatTable(["", ...COLUMNS], costs).join("\n")}`,
    ],
    failures: [],
  };
}
