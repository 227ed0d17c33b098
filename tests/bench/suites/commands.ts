// Single commands on an open page, and opening a session.

import { setTimeout as sleep } from "node:timers/promises";
import { ACTION_STAGES } from "../commands/actions.ts";
import { type OpenPage, openInEach } from "../commands/open-pages.ts";
import { OUTPUT_STAGES } from "../commands/outputs.ts";
import type { Trial } from "../commands/stage.ts";
import type { Report, Row } from "../report.ts";
import { measureInRounds, medianOf, timed } from "../rounds.ts";
import type { Target } from "../targets.ts";
import type { Tool } from "../tools/tool.ts";
import type { Bench } from "./suite.ts";

const TIMED_TURNS = 7;
const PAUSE_BETWEEN_TOOLS_MS = 40;
const TIMED_OPENS = 3;
const PAUSE_BETWEEN_OPENS_MS = 200;

interface Run extends Bench {
  failures: Set<string>;
}

async function measureTrial({ sites, rounds, failures }: Run, trial: Trial, pages: OpenPage[]): Promise<Row> {
  const turnsTaken = new Map<string, number>();
  const takeTurn = async ({ name, session }: OpenPage): Promise<number> => {
    const turn = turnsTaken.get(name) ?? 0;
    turnsTaken.set(name, turn + 1);
    await trial.prepare?.(session, turn);
    const { ms, result } = await timed(() => trial.run(session, turn, sites));
    const effect = trial.observe ? await trial.observe(session, result) : result;
    const expected = trial.expected(turn);
    if (effect !== expected) failures.add(`${name}'s ${trial.name} gave "${effect}", not "${expected}"`);
    return ms;
  };
  const able: OpenPage[] = [];
  // Untimed, so that no tool pays for cold code.
  for (const page of pages.filter(({ session }) => !trial.needs || session[trial.needs])) {
    await takeTurn(page).then(
      () => able.push(page),
      (error: Error) => failures.add(`${page.name}'s ${trial.name} failed: ${error.message}`),
    );
  }
  const take = (page: OpenPage): Promise<number> => medianOf(trial.turns ?? TIMED_TURNS, () => takeTurn(page));
  return await measureInRounds(
    { label: `${trial.name}, ms`, better: "lower", pauseMs: PAUSE_BETWEEN_TOOLS_MS, take },
    able,
    rounds,
  );
}

function measureOpening({ tools, rounds, failures }: Run): Promise<Row> {
  const open = async (tool: Tool): Promise<number> => {
    await sleep(PAUSE_BETWEEN_OPENS_MS);
    const { ms, result } = await timed(() => tool.openFreshSession?.() ?? tool.openSession());
    await using session = result;
    const url = await session.evaluate("location.href");
    if (url !== "about:blank") failures.add(`${tool.name}'s new session is at ${url}`);
    return ms;
  };
  const take = (tool: Tool): Promise<number> => medianOf(TIMED_OPENS, () => open(tool));
  return measureInRounds({ label: "session_open, ms", better: "lower", pauseMs: 0, take }, tools, rounds);
}

export async function commandsSuite(bench: Bench): Promise<Report> {
  const run: Run = { ...bench, failures: new Set() };
  const rows: Row[] = [];
  const targets: Target[] = [];
  for (const stage of [...ACTION_STAGES, ...OUTPUT_STAGES]) {
    await using open = new AsyncDisposableStack();
    const pages = await openInEach(run.tools, run.sites, stage.page, open);
    for (const { session } of pages) await stage.setUp?.(session);
    for (const trial of stage.trials) {
      const row = await measureTrial(run, trial, pages);
      rows.push(row);
      if (trial.goal) targets.push(trial.goal(row));
    }
  }
  return {
    title: "Commands",
    tools: run.tools,
    rows: [...rows, await measureOpening(run)],
    targets,
    notes: [
      `A round is the median of ${TIMED_TURNS} turns back to back, or fewer of a slow command. Each effect is verified off the clock.`,
      "Input goes to React's TodoMVC, and select to Swagger UI. Pictures, PDF, markdown and navigate take Python's heapq page.",
      "browserd is called over gRPC, and agent-browser by its native CLI from an open shell. Playwright and Puppeteer run in the caller's process, with locators.",
      "agent-browser's type sends no key events, so it presses the keys in one batch. Puppeteer's check is its locator's click.",
      "The peers' markdown is the page's HTML through Turndown; agent-browser's own read is faster, but drops the links. The floor's PNG is compressed for speed.",
      "browserd gives each site of a session its own renderer. The peers, by default, keep one renderer from site to site.",
      "browserd's files travel to and from the caller as bytes. The peers' downloads stay on disk, and their uploads only name a path.",
      `session_open is set against a new context and page, ${PAUSE_BETWEEN_OPENS_MS} ms apart. browserd makes contexts ahead of time.`,
    ],
    failures: [...run.failures],
  };
}
