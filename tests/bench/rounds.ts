// Interleaves the tools, so that a machine that speeds up or slows down favours none of them.

import { setTimeout as sleep } from "node:timers/promises";
import type { Row } from "./report.ts";
import type { Tool } from "./tools/tool.ts";

// Keeps one tool's clean-up out of the next one's time.
const PAUSE_BETWEEN_TURNS_MS = 300;

export interface Measurement<T = Tool> extends Omit<Row, "rounds"> {
  take(tool: T): Promise<number>;
}

export async function measureInRounds<T extends Pick<Tool, "name">>(
  measurement: Measurement<T>,
  tools: T[],
  count: number,
): Promise<Row> {
  console.error(`measuring: ${measurement.label}`);
  const rounds = new Map<string, number[]>(tools.map((tool) => [tool.name, []]));
  for (let round = 0; round < count; round++) {
    const first = round % tools.length;
    for (const tool of [...tools.slice(first), ...tools.slice(0, first)]) {
      await sleep(PAUSE_BETWEEN_TURNS_MS);
      const figure = await measurement.take(tool);
      rounds.get(tool.name)?.push(figure);
    }
  }
  return { label: measurement.label, better: measurement.better, rounds };
}
