// What many open sessions cost while nobody uses them.

import { setTimeout as sleep } from "node:timers/promises";
import { eachAtOnce } from "../at-once.ts";
import { cpuMsOf, endedChildrensCpuMsOf, familyOf, megabytesOf, sum } from "../process-usage.ts";
import { type Report, type Row, singleRow } from "../report.ts";
import { PAGES, type Page, SAMPLED_PAGES } from "../sites/pages.ts";
import type { Sites } from "../sites/sites.ts";
import { atMost, timesBetter } from "../targets.ts";
import type { Session } from "../tools/session.ts";
import { OUR_NAME } from "../tools/tool.ts";
import { type Bench, skipped, type ToolWith, toolsWith } from "./suite.ts";

const SESSIONS = 100;
const TITLE = `${SESSIONS} sessions`;
const AT_ONCE = 4;
// V8 collects a page's garbage in the first minute that it is left alone, so that minute is reported apart.
const SETTLE_SECONDS = 60;
const IDLE_SECONDS = 30;
const ALL_PAGES: readonly Page[] = [...PAGES, ...SAMPLED_PAGES];

interface Usage {
  megabytesEach: number;
  ownMegabytes: number;
  settlingCpuPercent: number;
  cpuPercent: number;
  ownCpuPercent: number;
}

async function usageOf(tool: ToolWith<"pid">, sites: Sites, failures: string[]): Promise<Usage> {
  const { pid } = tool;
  const familyCpuMs = (): number => sum(familyOf(pid), (member) => cpuMsOf(member) + endedChildrensCpuMsOf(member));
  await using open = new AsyncDisposableStack();
  const urls = new Map<Session, string>();
  const pages = Array.from({ length: SESSIONS }, (_, index) => ALL_PAGES[index % ALL_PAGES.length] as Page);
  await eachAtOnce(AT_ONCE, pages, async (page) => {
    const session = open.use(await tool.openSession());
    const url = sites.onNewSite(page.path);
    await session.navigate(url, page);
    urls.set(session, url);
  });

  const loaded = familyCpuMs();
  await sleep(SETTLE_SECONDS * 1000);
  const [before, ownBefore] = [familyCpuMs(), cpuMsOf(pid)];
  await sleep(IDLE_SECONDS * 1000);
  const percentOfCore = (ms: number): number => ms / (10 * IDLE_SECONDS);
  const usage = {
    settlingCpuPercent: (before - loaded) / (10 * SETTLE_SECONDS),
    cpuPercent: percentOfCore(familyCpuMs() - before),
    ownCpuPercent: percentOfCore(cpuMsOf(pid) - ownBefore),
    megabytesEach: sum(familyOf(pid), megabytesOf) / SESSIONS,
    ownMegabytes: megabytesOf(pid),
  };
  for (const [session, url] of urls) {
    const shown = await session.evaluate("document.body.innerText && location.href");
    if (!shown.startsWith(url)) failures.push(`${tool.name}'s session no longer shows ${url}`);
  }
  return usage;
}

export async function sessionsSuite({ sites, tools: chosen }: Bench): Promise<Report> {
  const tools = toolsWith("pid", chosen);
  if (tools.length === 0) return skipped(TITLE);
  const failures: string[] = [];
  const usages: [string, Usage][] = [];
  for (const tool of tools) usages.push([tool.name, await usageOf(tool, sites, failures)]);
  const ours = usages.filter(([name]) => name === OUR_NAME);
  const row = (label: string, key: keyof Usage, among: [string, Usage][]): Row =>
    singleRow(
      `${TITLE}: ${label}`,
      among.map(([name, usage]) => [name, usage[key]]),
    );
  const targets = [
    timesBetter(1, row("MB each", "megabytesEach", usages)),
    atMost(150, row("MB of browserd itself", "ownMegabytes", ours)),
    atMost(5, row("idle CPU with Chromium, % of a core", "cpuPercent", usages)),
  ];
  return {
    title: TITLE,
    tools,
    rows: [
      ...targets.map((target) => target.row),
      row("CPU with Chromium in the first minute, % of a core", "settlingCpuPercent", usages),
      row("idle CPU of browserd itself, % of a core", "ownCpuPercent", ours),
    ],
    targets,
    notes: [
      `Taken once, on ${ALL_PAGES.length} pages, each session on a site of its own. CPU is over ${IDLE_SECONDS} s, after ${SETTLE_SECONDS} s alone. Every session then had to answer.`,
      "Memory is the PSS of all processes over the number of sessions. browserd's own process counts; Playwright's Node process does not.",
    ],
    failures,
  };
}
