// One-page reads, each in a fresh context and on a new site.

import { setTimeout as sleep } from "node:timers/promises";
import type { Report, Row } from "../report.ts";
import { type Measurement, measureInRounds } from "../rounds.ts";
import { PAGES, type Page } from "../sites/pages.ts";
import { median } from "../statistics.ts";
import { TextCheck } from "../text-check.ts";
import { referenceTexts } from "../tools/reference.ts";
import type { Tool } from "../tools/tool.ts";
import type { Bench } from "./suite.ts";

const PAUSE_MS = 150;
const AT_ONCE = 4;
// Untimed reads that use up whatever a tool prepared while it was idle.
const LEAD_IN_READS = 8;
const TIMED_READS = 2 * PAGES.length;

/** Reads a page, checks its text and releases it. Returns the milliseconds until the text arrived. */
type TimedRead = (tool: Tool, page: Page) => Promise<number>;

function nthPage(index: number): Page {
  return PAGES[index % PAGES.length] as Page;
}

async function medianLatency(read: TimedRead, tool: Tool, pauseMs: number): Promise<number> {
  const leadIn = pauseMs === 0 ? AT_ONCE : 0;
  const latencies: number[] = [];
  for (let index = 0; index < leadIn + PAGES.length; index++) {
    latencies.push(await read(tool, nthPage(index)));
    if (pauseMs > 0) await sleep(pauseMs);
  }
  return median(latencies.slice(leadIn));
}

/** The steady rate: the load is full both when the clock starts and when it stops. */
async function readsPerSecond(read: TimedRead, tool: Tool): Promise<number> {
  const finishTimes: number[] = [];
  let started = 0;
  const keepReading = async (): Promise<void> => {
    while (finishTimes.length < LEAD_IN_READS + TIMED_READS) {
      await read(tool, nthPage(started++));
      finishTimes.push(performance.now());
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, keepReading));
  const finishOf = (count: number): number => finishTimes[count - 1] ?? Number.NaN;
  return (TIMED_READS * 1000) / (finishOf(LEAD_IN_READS + TIMED_READS) - finishOf(LEAD_IN_READS));
}

function peakMemory(tools: Tool[]): Row {
  const rounds = new Map<string, number[]>();
  for (const tool of tools) {
    if (tool.peakResidentBytes) rounds.set(tool.name, [tool.peakResidentBytes() / 1e6]);
  }
  return { label: "Peak resident MB, without Chromium", better: "lower", rounds };
}

export async function readSuite({ sites, tools, rounds, programs }: Bench): Promise<Report> {
  const check = new TextCheck(await referenceTexts(programs, sites, PAGES));
  const read: TimedRead = async (tool, page) => {
    const start = performance.now();
    const reading = await tool.read(sites.onNewSite(page.path), page);
    const latency = performance.now() - start;
    await reading.release();
    check.compare(tool.name, page.path, reading.text);
    return latency;
  };

  // Untimed, so that no tool pays for its own start or for cold code.
  for (const tool of tools) await Promise.all(PAGES.slice(-AT_ONCE).map((page) => read(tool, page)));

  const measurements: Measurement[] = [
    { label: `Median ms, ${PAUSE_MS} ms apart`, better: "lower", take: (tool) => medianLatency(read, tool, PAUSE_MS) },
    { label: "Median ms, back to back", better: "lower", take: (tool) => medianLatency(read, tool, 0) },
    { label: `Reads a second, ${AT_ONCE} at once`, better: "higher", take: (tool) => readsPerSecond(read, tool) },
  ];
  const rows: Row[] = [];
  for (const measurement of measurements) rows.push(await measureInRounds(measurement, tools, rounds));

  return {
    title: "Read",
    tools,
    rows: [...rows, peakMemory(tools)],
    notes: [
      `Rounds: ${rounds}, interleaved, over ${PAGES.length} pages: Python's docs, TodoMVC apps and Swagger UI.`,
      "Every read has a fresh context and a new site. browserd makes contexts ahead of time; the peers, when asked.",
      "Latency ends when the text arrives. The peers close their context after that, off the clock.",
      "The peers are told which elements an app draws last. browserd gets only the URL, and goes through its guard.",
      `All ${check.compared} texts were compared with plain Chromium's, whitespace aside.`,
    ],
    failures: check.failures,
  };
}
