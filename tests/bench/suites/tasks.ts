// Whole tasks beside browser-use, with a scripted model: what is sent to it, and the time spent outside it.

import { setTimeout as sleep } from "node:timers/promises";
import { advantages, type Report, type Row } from "../report.ts";
import { median } from "../statistics.ts";
import type { Agent, TaskRun } from "../tasks/agent.ts";
import { startBrowserUse } from "../tasks/browser-use-agent.ts";
import { startBrowserdAgent } from "../tasks/browserd-agent.ts";
import { type ScriptedTask, scriptedTasks } from "../tasks/tasks.ts";
import { OUR_NAME } from "../tools/tool.ts";
import { type Bench, skipped } from "./suite.ts";

const TITLE = "Tasks";
const PAUSE_BETWEEN_TURNS_MS = 300;

interface Figure {
  label: string;
  /** How many times better than the better peer browserd is meant to be. */
  target: number;
  of(run: TaskRun): number;
}

const FIGURES: Figure[] = [
  {
    label: "prompt characters a step",
    target: 2,
    of: ({ promptSizes }) => promptSizes.reduce((sum, size) => sum + size, 0) / promptSizes.length,
  },
  { label: "ms outside the model", target: 5, of: (run) => run.milliseconds },
];

/** Interleaves the agents, so that a machine that speeds up or slows down favours none of them. */
async function runInRounds(task: ScriptedTask, agents: Agent[], rounds: number): Promise<Map<string, TaskRun[]>> {
  console.error(`measuring: ${task.name}`);
  const runs = new Map<string, TaskRun[]>(agents.map(({ name }) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const first = round % agents.length;
    for (const agent of [...agents.slice(first), ...agents.slice(0, first)]) {
      await sleep(PAUSE_BETWEEN_TURNS_MS);
      runs.get(agent.name)?.push(await agent.run(task));
    }
  }
  return runs;
}

function faultsOf(task: ScriptedTask, who: string, { answer, promptSizes }: TaskRun, calls: number): string[] {
  if (!task.outcome.test(answer)) return [`${task.name}: ${who} answered "${answer}"`];
  return promptSizes.length === calls ? [] : [`${task.name}: ${who} made ${promptSizes.length} calls, not ${calls}`];
}

export async function tasksSuite({ sites, tools, rounds, programs }: Bench): Promise<Report> {
  const { browserUsePython: python, chromium } = programs;
  if (!python || !tools.some((tool) => tool.name === OUR_NAME)) return skipped(TITLE);
  await using browserd = await startBrowserdAgent(programs);
  await using peer = await startBrowserUse(python, chromium, "default");
  await using flashPeer = await startBrowserUse(python, chromium, "flash");
  const agents = [browserd, peer, flashPeer];
  const tasks = await scriptedTasks(sites);
  const [fiveSteps] = tasks;
  // Loads whatever each tool loads on first use.
  await runInRounds(fiveSteps, agents, 1);

  const rows: Row[] = [];
  const misses: string[] = [];
  const failures: string[] = [];
  for (const task of tasks) {
    const runs = [...(await runInRounds(task, agents, rounds))];
    for (const [name, all] of runs)
      failures.push(...all.flatMap((run) => faultsOf(task, name, run, task.steps.length + 1)));
    for (const { label, target, of } of FIGURES) {
      const figures = new Map(runs.map(([name, all]) => [name, all.map(of)]));
      const row: Row = { label: `${task.name}: ${label}`, better: "lower", digits: 0, rounds: figures };
      rows.push(row);
      if (median(advantages(row) ?? []) < target) misses.push(`Under the target of ${target}×: ${row.label}.`);
    }
  }

  await browserd.repeat(fiveSteps);
  const replayed = await browserd.repeat(fiveSteps);
  failures.push(...faultsOf(fiveSteps, "the replay", replayed, 1));
  const replayFigures = { "model calls": replayed.promptSizes.length, ms: replayed.milliseconds };
  for (const [label, figure] of Object.entries(replayFigures)) {
    rows.push({
      label: `${fiveSteps.name}, replayed: ${label}`,
      better: "lower",
      digits: 0,
      rounds: new Map([[OUR_NAME, [figure]]]),
    });
  }
  const notes = [
    "A scripted model takes the same steps for every tool, one a call, and answers at once. Images are off for all.",
    "A prompt is all message text, with the response schema and tool definitions as compact JSON.",
    "Time runs from a started browser to the answer, and includes opening the first page.",
  ];
  return { title: TITLE, tools: agents, rows, notes: [...notes, ...misses], failures };
}
