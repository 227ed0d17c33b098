// Interleaves the tools, so that a machine that speeds up or slows down favours none of them.

import { setTimeout as sleep } from "node:timers/promises";
import type { Row } from "./report.ts";
import { median } from "./statistics.ts";
import type { Tool } from "./tools/tool.ts";

// Keeps one tool's clean-up out of the next one's time.
const PAUSE_BETWEEN_TURNS_MS = 200;

export interface Measurement<T = Tool> extends Omit<Row, "rounds"> {
  /** Shorter for work that leaves nothing to clean up. */
  pauseMs?: number;
  take(tool: T, round: number): Promise<number>;
}

export async function measureInRounds<T extends Pick<Tool, "name">>(
  { take, pauseMs = PAUSE_BETWEEN_TURNS_MS, ...row }: Measurement<T>,
  tools: T[],
  count: number,
): Promise<Row> {
  const start = performance.now();
  const rounds = new Map<string, number[]>(tools.map((tool) => [tool.name, []]));
  for (let round = 0; round < count; round++) {
    const first = round % tools.length;
    for (const tool of [...tools.slice(first), ...tools.slice(0, first)]) {
      await sleep(pauseMs);
      const figure = await take(tool, round);
      rounds.get(tool.name)?.push(figure);
    }
  }
  const figures = [...rounds].map(([name, taken]) => `${name} ${median(taken).toFixed(1)}`).join(", ");
  console.error(`${row.label}: ${figures} (took ${Math.round((performance.now() - start) / 1000)} s)`);
  return { ...row, rounds };
}

export async function timed<T>(action: () => Promise<T>): Promise<{ ms: number; result: T }> {
  const start = performance.now();
  const result = await action();
  return { ms: performance.now() - start, result };
}

/** The median of `turns` figures, taken one after another. */
export async function medianOf(turns: number, take: () => Promise<number>): Promise<number> {
  const figures: number[] = [];
  while (figures.length < turns) figures.push(await take());
  return median(figures);
}
