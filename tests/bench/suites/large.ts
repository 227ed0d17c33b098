// Large inputs beside the peers, and how browserd's time and memory grow from a tenth of each.

import { setTimeout as sleep } from "node:timers/promises";
import { snapshotTargets } from "../commands/snapshot-targets.ts";
import { type Checks, INPUTS, type Input, type Job, pageOf, tenthOf, Worker } from "../large/jobs.ts";
import { peakGrowthMegabytes } from "../process-usage.ts";
import { type Report, type Row, singleRow } from "../report.ts";
import { measureInRounds } from "../rounds.ts";
import { generatedPage } from "../sites/generated.ts";
import { atMost, type Target, twiceIfFloorAllows } from "../targets.ts";
import { TextCheck } from "../text-check.ts";
import { startBrowserd } from "../tools/browserd.ts";
import { referenceTexts } from "../tools/reference.ts";
import { OUR_NAME, PLAYWRIGHT_NAME, READ_CAP_CHARS, type Tool } from "../tools/tool.ts";
import type { Bench } from "./suite.ts";

const ALLOWED_GROWTH = 12;
const WARM_UP_PAGE = generatedPage("elements", 10);
// For a new server to close the warm-up's context, and make those that it keeps ready.
const SETTLE_MS = 400;

interface Run extends Bench {
  checks: Checks;
}

function takesPart(name: string, job: Job): boolean {
  return job === "read" || job === "download" || name === OUR_NAME || name === PLAYWRIGHT_NAME;
}

async function warmUp(tool: Tool, { sites }: Run): Promise<void> {
  await (await tool.read(sites.onNewSite(WARM_UP_PAGE.path), WARM_UP_PAGE)).release();
}

/** On a new server each time, since a process keeps memory that it has used before. */
async function memoryOf(run: Run, input: Input, job: Job): Promise<Row> {
  await using server = await startBrowserd(run.programs);
  await warmUp(server, run);
  await sleep(SETTLE_MS);
  await using worker = new Worker(server, input, run.sites, run.checks);
  const megabytes = await peakGrowthMegabytes(server.pid, () => worker.time(job));
  return singleRow(`${job}, ${input.subject}, MB`, [[OUR_NAME, megabytes]]);
}

function growth(label: string, full: Row, tenth: Row): Target {
  const tenths = tenth.rounds.get(OUR_NAME) ?? [];
  const times = (full.rounds.get(OUR_NAME) ?? []).map((figure, round) => figure / (tenths[round] ?? Number.NaN));
  return atMost(ALLOWED_GROWTH, { label, better: "lower", rounds: new Map([[OUR_NAME, times]]) });
}

export async function largeSuite(bench: Bench): Promise<Report> {
  const { sites, tools, rounds, programs } = bench;
  const read = INPUTS.filter(({ jobs }) => jobs.includes("read")).flatMap((input) => [input, tenthOf(input)]);
  const texts = new TextCheck(await referenceTexts(programs, sites, read.map(pageOf)));
  const run: Run = { ...bench, checks: { texts, failures: new Set() } };
  for (const tool of tools) await warmUp(tool, run);

  const rows: Row[] = [];
  const targets: Target[] = [];
  const growths: Target[] = [];
  for (const input of INPUTS) {
    await using open = new AsyncDisposableStack();
    const workersOn = (size: Input, among: Tool[]): Worker[] =>
      among.map((tool) => open.use(new Worker(tool, size, sites, run.checks)));
    const tenth = tenthOf(input);
    const onWhole = workersOn(input, tools);
    const onTenth = workersOn(
      tenth,
      tools.filter(({ name }) => name === OUR_NAME),
    );
    for (const job of input.jobs) {
      const take = (worker: Worker): Promise<number> => worker.time(job);
      const measure = ({ subject }: Input, workers: Worker[]): Promise<Row> =>
        measureInRounds({ label: `${job}, ${subject}, ms`, better: "lower", take }, workers, rounds);
      const workers = onWhole.filter(({ name }) => takesPart(name, job));
      const time = await measure(input, workers);
      rows.push(time);
      if (job === "markdown") targets.push(twiceIfFloorAllows(time));
      if (job === "snapshot") {
        targets.push(...snapshotTargets(input.subject, time, new Map(workers.map(({ name, chars }) => [name, chars]))));
      }
      if (onTenth.length === 0) continue;
      const tenthTime = await measure(tenth, onTenth);
      const [memory, tenthMemory] = [await memoryOf(run, input, job), await memoryOf(run, tenth, job)];
      rows.push(tenthTime, memory, tenthMemory);
      growths.push(
        growth(`${job}, ${input.subject} over a tenth: time`, time, tenthTime),
        growth(`${job}, ${input.subject} over a tenth: memory`, memory, tenthMemory),
      );
    }
  }
  return {
    title: "Large inputs",
    tools,
    rows,
    targets: [...targets, ...growths],
    notes: [
      "The inputs are generated, and served on loopback. The frames share their page's origin.",
      `Read gives at most ${READ_CAP_CHARS} characters, so the peers cut their text there too, and only that start is compared with plain Chromium's.`,
      "Markdown and snapshots are of the whole open page, which takes browserd a command for each million characters. They are set against Playwright alone: the other peers would use the same Turndown.",
      "Memory is the rise in the PSS of browserd and its Chromium, from before the page is opened to the highest sample, once, on a new server.",
    ],
    failures: [...texts.failures, ...run.checks.failures],
  };
}
