// One-page reads, each starting empty: on new sites and on one site, near and far.

import { setTimeout as sleep } from "node:timers/promises";
import { eachAtOnce } from "../at-once.ts";
import { type Report, type Row, singleRow } from "../report.ts";
import { type Measurement, measureInRounds, timed } from "../rounds.ts";
import { LATE_PAGES, PAGES, type Page, SAMPLED_PAGES } from "../sites/pages.ts";
import { NETWORK_LABELS, NETWORKS, type Network } from "../sites/sites.ts";
import { median } from "../statistics.ts";
import { type Target, timesBetter } from "../targets.ts";
import { TextCheck } from "../text-check.ts";
import { referenceTexts } from "../tools/reference.ts";
import { FLOOR_NAME, OUR_NAME, type Tool } from "../tools/tool.ts";
import { type Bench, toolsWith } from "./suite.ts";

const PAUSE_MS = 150;
const AT_ONCE = 4;

// Read first and not timed, to use up whatever a tool prepared while it was idle.
const LEAD_IN_PAGES = PAGES.slice(0, 6);
// The heaviest app is kept away from the ends, where the clock would catch only a part of it.
const TIMED_PAGES = SAMPLED_PAGES.toSpliced(3, 0, ...PAGES.slice(LEAD_IN_PAGES.length));

// Each round crawls the next of these.
const CRAWLED_SITES = ["python", "sqlite", "postgresql"];
const CRAWLED_PAGES = 48;
const CRAWL_LEAD_IN = 12;

// Delayed reads one at a time are slow to take and vary little, so half the pages do.
const LATENCY_PAGES: Record<Network, Page[]> = {
  loopback: TIMED_PAGES,
  delayed: TIMED_PAGES.filter((_, index) => index % 2 === 0),
};

/** Reads a page, checks its text and releases it. Returns the milliseconds until the text arrived. */
type TimedRead = (page: Page) => Promise<number>;

interface Route {
  network: Network;
  oneSite?: boolean;
}

async function medianLatency(read: TimedRead, pages: Page[], prepare?: () => Promise<void>): Promise<number> {
  const latencies: number[] = [];
  for (const page of pages) {
    await Promise.all([prepare?.(), sleep(PAUSE_MS)]);
    latencies.push(await read(page));
  }
  return median(latencies);
}

/** The steady rate: the load is full both when the clock starts and when it stops. */
async function readsPerSecond(read: TimedRead, leadIn: Page[], timedPages: Page[]): Promise<number> {
  const finishTimes: number[] = [];
  await eachAtOnce(AT_ONCE, [...leadIn, ...timedPages, ...leadIn.slice(0, AT_ONCE - 1)], async (page) => {
    await read(page);
    finishTimes.push(performance.now());
  });
  const finishOf = (count: number): number => finishTimes[count - 1] ?? Number.NaN;
  return (timedPages.length * 1000) / (finishOf(leadIn.length + timedPages.length) - finishOf(leadIn.length));
}

function peakMemory(tools: Tool[]): Row {
  const peaks = toolsWith("peakResidentBytes", tools).map(
    (tool) => [tool.name, tool.peakResidentBytes() / 1e6] as const,
  );
  return singleRow("Peak resident MB, without Chromium", peaks);
}

export async function readSuite({ sites, tools, rounds, programs }: Bench): Promise<Report> {
  const crawls = CRAWLED_SITES.slice(0, rounds).map((site) => sites.sample(site, CRAWLED_PAGES));
  const crawlOf = (round: number): Page[] => crawls[round % crawls.length] ?? [];
  const check = new TextCheck(
    await referenceTexts(programs, sites, [...PAGES, ...SAMPLED_PAGES, ...LATE_PAGES, ...crawls.flat()]),
  );
  const readerOf = (tool: Tool, { network, oneSite }: Route): TimedRead => {
    const origin = sites.onNewSite("", network);
    return async (page) => {
      const url = oneSite ? origin + page.path : sites.onNewSite(page.path, network);
      const { ms, result: reading } = await timed(() => tool.read(url, page));
      await reading.release();
      check.compare(tool.name, page.path, reading);
      return ms;
    };
  };

  // Untimed, so that no tool pays for its own start or for cold code.
  for (const tool of tools)
    await Promise.all(LATE_PAGES.slice(0, AT_ONCE).map(readerOf(tool, { network: "loopback" })));

  const targets: Target[] = [];
  for (const network of NETWORKS) {
    const where = NETWORK_LABELS[network];
    const among = tools.filter((tool) => network === "loopback" || tool.name !== FLOOR_NAME);
    const row = (label: string, better: Row["better"], take: Measurement["take"]): Promise<Row> =>
      measureInRounds({ label, better, take }, among, rounds);
    const latency = (tool: Tool, read: TimedRead, pages: Page[]): Promise<number> =>
      medianLatency(read, pages, tool.name === FLOOR_NAME ? tool.prepareRead : undefined);
    const newSites = await row(`Reads a second, new sites, ${where}`, "higher", (tool) =>
      readsPerSecond(readerOf(tool, { network }), LEAD_IN_PAGES, TIMED_PAGES),
    );
    const oneSite = await row(`Reads a second, one site, ${where}`, "higher", (tool, round) =>
      readsPerSecond(
        readerOf(tool, { network, oneSite: true }),
        crawlOf(round).slice(0, CRAWL_LEAD_IN),
        crawlOf(round).slice(CRAWL_LEAD_IN),
      ),
    );
    const newSiteLatency = await row(`Median read, new sites, ${where}, ms`, "lower", (tool) =>
      latency(tool, readerOf(tool, { network }), LATENCY_PAGES[network]),
    );
    targets.push(timesBetter(2, newSites), timesBetter(2.5, oneSite), timesBetter(2.5, newSiteLatency));
    if (network !== "loopback") continue;
    const oneSiteLatency = await row(`Median read, one site, ${where}, ms`, "lower", async (tool, round) => {
      const read = readerOf(tool, { network, oneSite: true });
      for (const page of crawlOf(round).slice(1, 3)) await read(page);
      return await latency(
        tool,
        read,
        crawlOf(round).filter((_, index) => index % 4 === 0),
      );
    });
    targets.push(timesBetter(2.5, oneSiteLatency));
  }

  for (const tool of tools.filter(({ name }) => name === OUR_NAME)) {
    for (const route of NETWORKS.flatMap((network) => [{ network }, { network, oneSite: true }])) {
      const read = readerOf(tool, route);
      for (const page of LATE_PAGES) await read(page);
    }
  }

  return {
    title: "Read",
    tools,
    rows: [...targets.map(({ row }) => row), peakMemory(tools)],
    targets,
    notes: [
      `A round reads ${TIMED_PAGES.length} pages: the docs of Python, Git, SQLite and PostgreSQL, TodoMVC apps and Swagger UI. Latency with delay takes every other one.`,
      `Rates are with ${AT_ONCE} reads at once, and latency with ${PAUSE_MS} ms between reads.`,
      `For "one site", each round takes ${CRAWLED_PAGES} different pages of the next of these: ${CRAWLED_SITES.join(", ")}. The rate leaves out the first ${CRAWL_LEAD_IN}; latency takes every fourth, after two others.`,
      "The peers make a fresh context for every read, when asked. browserd makes its own ahead of time, as does the floor for latency, and on one site it wipes and reuses them.",
      `agent-browser reads in a new window, which is a fresh context, with one batch call; ${AT_ONCE} at once take ${AT_ONCE} daemons.`,
      "Latency ends when the text arrives. The peers close their context after that, off the clock.",
      "The peers are told which elements an app draws last. browserd gets only the URL, and goes through its guard.",
      `All ${check.compared} texts were compared with plain Chromium's, whitespace aside. They include, untimed, ${LATE_PAGES.length} pages that draw in animation frames, load on intersection or wait for an image.`,
    ],
    failures: check.failures,
  };
}
