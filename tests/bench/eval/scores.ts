// Prints episodes as Markdown, ready for the docs.

import { formatTable } from "../report.ts";
import type { Episode } from "./episode.ts";

const HEADER = ["Task type", "Solved", "Steps", "Model calls", "Input tokens", "Output tokens", "Cost (USD)"];

/** Some types give part of the reward for a partly wrong answer, which does not count. */
export const isSolved = ({ reward }: Episode): boolean => reward === 1;

function scoreRow(label: string, episodes: Episode[]): string[] {
  const total = (figure: (run: Episode["run"]) => number | undefined, digits = 0): string =>
    episodes.reduce((sum, { run }) => sum + (figure(run) ?? 0), 0).toFixed(digits);
  return [
    label,
    `${episodes.filter(isSolved).length}/${episodes.length}`,
    total((run) => run.steps),
    total((run) => run.usage?.modelCalls),
    total((run) => run.usage?.inputTokens),
    total((run) => run.usage?.outputTokens),
    total((run) => run.costUsd, 4),
  ];
}

export function formatScores(byType: Map<string, Episode[]>): string {
  const rows = [...byType].map(([type, episodes]) => scoreRow(type, episodes));
  const groups = [...byType.values()];
  const alwaysSolved = groups.filter((episodes) => episodes.every(isSolved)).length;
  return [
    ...formatTable(HEADER, [...rows, scoreRow("All", groups.flat())]),
    "",
    `Figures are totals. ${alwaysSolved} of ${byType.size} types were solved in every episode.`,
  ].join("\n");
}

export function formatEpisode({ task, reward, run }: Episode): string {
  const steps = run.history.map(({ action, error }) => `  ${action}${error ? `: ${error}` : ""}`);
  return [`  task: ${task}`, ...steps, `  reward: ${reward}`].join("\n");
}
