// Single commands on an open page, snapshots, and opening a session.

import { setTimeout as sleep } from "node:timers/promises";
import { lagTarget, ratioTarget } from "../commands/targets.ts";
import { STAGES, type Stage, type Trial } from "../commands/trials.ts";
import type { Report, Row } from "../report.ts";
import { measureInRounds } from "../rounds.ts";
import { type Page, pythonDoc, SWAGGER_UI, todoApp } from "../sites/pages.ts";
import { median } from "../statistics.ts";
import type { Session } from "../tools/session.ts";
import type { Tool } from "../tools/tool.ts";
import { type Bench, skipped, type ToolWith, toolsWith } from "./suite.ts";

const TITLE = "Commands";
const LEAD_IN_TURNS = 2;
const TIMED_TURNS = 9;
const TIMED_OPENS = 5;
const PAUSE_BETWEEN_OPENS_MS = 300;

interface SnapshotCase {
  name: string;
  page: Page;
  /** From near the page's start and end. */
  mustShow: string[];
  turns: number;
}

const SNAPSHOT_CASES: readonly SnapshotCase[] = [
  { name: "TodoMVC", page: todoApp("react"), mustShow: ["What needs to be done?", "Double-click to edit"], turns: 9 },
  { name: "Swagger UI", page: SWAGGER_UI, mustShow: ["Warehouse", "Removes shipments"], turns: 5 },
  { name: "json docs", page: pythonDoc("library/json"), mustShow: ["JSON encoder", "Please donate"], turns: 3 },
  { name: "datetime docs", page: pythonDoc("library/datetime"), mustShow: ["Basic date", "Please donate"], turns: 1 },
];

interface Run extends Bench {
  tools: ToolWith<"openSession">[];
  failures: Set<string>;
}

async function timed<T>(action: () => Promise<T>): Promise<{ ms: number; result: T }> {
  const start = performance.now();
  const result = await action();
  return { ms: performance.now() - start, result };
}

/** Opens `page` in every tool, and returns each one's session. */
async function openInEach(
  { tools, sites }: Run,
  page: Page,
  open: AsyncDisposableStack,
): Promise<(tool: Tool) => Session> {
  const sessions = new Map<Tool, Session>();
  for (const tool of tools) {
    const session = open.use(await tool.openSession());
    await session.navigate(sites.onNewSite(page.path), page);
    sessions.set(tool, session);
  }
  return (tool) => sessions.get(tool) as Session;
}

async function measureTrial(run: Run, trial: Trial, sessionOf: (tool: Tool) => Session): Promise<Row> {
  const turnsTaken = new Map<Tool, number>();
  const takeTurn = async (tool: Tool): Promise<number> => {
    const session = sessionOf(tool);
    const turn = turnsTaken.get(tool) ?? 0;
    turnsTaken.set(tool, turn + 1);
    await trial.prepare?.(session, turn);
    const { ms, result } = await timed(() => trial.run(session, turn));
    const effect = trial.observe ? await trial.observe(session, result) : result;
    const expected = trial.expected(turn);
    if (effect !== expected) run.failures.add(`${tool.name}'s ${trial.name} gave "${effect}", not "${expected}"`);
    return ms;
  };
  const take = async (tool: Tool): Promise<number> => {
    const times: number[] = [];
    while (times.length < LEAD_IN_TURNS + TIMED_TURNS) times.push(await takeTurn(tool));
    return median(times.slice(LEAD_IN_TURNS));
  };
  return await measureInRounds({ label: `${trial.name}, ms`, better: "lower", take }, run.tools, run.rounds);
}

async function measureStage(run: Run, stage: Stage): Promise<Row[]> {
  await using open = new AsyncDisposableStack();
  const sessionOf = await openInEach(run, stage.page, open);
  for (const tool of run.tools) await stage.setUp(sessionOf(tool));
  const rows: Row[] = [];
  for (const trial of stage.trials) rows.push(await measureTrial(run, trial, sessionOf));
  return rows;
}

async function measureSnapshot(
  run: Run,
  { name, page, mustShow, turns }: SnapshotCase,
): Promise<{ time: Row; size: Row }> {
  await using open = new AsyncDisposableStack();
  const sessionOf = await openInEach(run, page, open);
  const sizes = new Map<string, number[]>();
  for (const tool of run.tools) sizes.set(tool.name, [(await sessionOf(tool).snapshot()).length]);
  const take = async (tool: Tool): Promise<number> => {
    const times: number[] = [];
    while (times.length < turns) {
      const { ms, result } = await timed(() => sessionOf(tool).snapshot());
      times.push(ms);
      const missing = mustShow.find((text) => !result.includes(text));
      if (missing) run.failures.add(`${tool.name}'s snapshot of ${name} lacks "${missing}"`);
    }
    return median(times);
  };
  return {
    time: await measureInRounds({ label: `snapshot of ${name}, ms`, better: "lower", take }, run.tools, run.rounds),
    size: { label: `snapshot of ${name}, characters`, better: "lower", digits: 0, rounds: sizes },
  };
}

function measureOpening(run: Run): Promise<Row> {
  const take = async (tool: ToolWith<"openSession">): Promise<number> => {
    const times: number[] = [];
    while (times.length < TIMED_OPENS) {
      if (times.length > 0) await sleep(PAUSE_BETWEEN_OPENS_MS);
      const { ms, result } = await timed(() => tool.openSession());
      await using session = result;
      times.push(ms);
      const url = await session.evaluate("location.href");
      if (url !== "about:blank") run.failures.add(`${tool.name}'s new session is at ${url}`);
    }
    return median(times);
  };
  return measureInRounds({ label: "session_open, ms", better: "lower", take }, run.tools, run.rounds);
}

export async function commandsSuite(bench: Bench): Promise<Report> {
  const run: Run = { ...bench, tools: toolsWith("openSession", bench.tools), failures: new Set() };
  if (run.tools.length === 0) return skipped(TITLE);
  const commands: Row[] = [];
  for (const stage of STAGES) commands.push(...(await measureStage(run, stage)));
  const opening = await measureOpening(run);
  const snapshotTimes: Row[] = [];
  const snapshotSizes: Row[] = [];
  for (const snapshotCase of SNAPSHOT_CASES) {
    const { time, size } = await measureSnapshot(run, snapshotCase);
    snapshotTimes.push(time);
    snapshotSizes.push(size);
  }
  const targets = [
    ratioTarget(
      "click",
      4,
      commands.filter((row) => row.label.startsWith("click")),
    ),
    lagTarget(commands),
    ratioTarget("session_open", 5, [opening]),
    ratioTarget("snapshot time", 2, snapshotTimes),
    ratioTarget("snapshot size", 1.7, snapshotSizes),
  ];
  return {
    title: TITLE,
    tools: run.tools,
    rows: [...commands, opening, ...snapshotTimes, ...snapshotSizes],
    notes: [
      `Rounds: ${run.rounds}, interleaved. A command's round is the median of ${TIMED_TURNS} turns, back to back.`,
      "Commands act on React's TodoMVC, and select on Swagger UI. Each effect is verified off the clock.",
      "browserd is called over gRPC. Playwright runs in the caller's process, with locators.",
      `session_open, on a new stream, is set against a new context and page, ${PAUSE_BETWEEN_OPENS_MS} ms apart. browserd makes contexts ahead of time.`,
      "Snapshots are whole, and each page's first is not timed. Playwright's AI mode lists links' addresses; browserd's default does not.",
      ...(run.tools.length > 1 ? targets : []),
    ],
    failures: [...run.failures],
  };
}
