// What a server holds at rest, after warm-up and in the end.
import { setTimeout as sleep } from "node:timers/promises";
import type { Crowd } from "./crowd.ts";
import { figure, type Table } from "./phase.ts";
import { gaugeOf, MEASURES, type Subject } from "./subject.ts";

/** Long enough for abandoned sessions to end, and for Chromiums that gave way to be replaced. */
const REST_MS = 12_000;
const SETTLE_MS = 3000;
const MOST_RESTS = 4;

export type Level = Record<string, number>;

export async function levelAtRest(subject: Subject, crowd: Crowd): Promise<Level> {
  await sleep(REST_MS);
  await crowd.touch(subject);
  await sleep(SETTLE_MS);
  const measured = Object.entries(MEASURES).map(([name, { of }]) => [name, of(subject)]);
  return { ...Object.fromEntries(measured), "Open sessions": await gaugeOf(subject, "sessions_open") };
}

function excesses(before: Level, after: Level): string[] {
  return Object.entries(after)
    .filter(([name, value]) => !(value <= (MEASURES[name]?.allowed(before[name] ?? 0) ?? 0)))
    .map(([name, value]) => `${name} went from ${figure(before[name] ?? 0)} to ${figure(value)}`);
}

/** Adds to `violations` whatever stays above its level after warm-up. */
export async function returnToLevel(
  subjects: Subject[],
  levels: Level[],
  crowd: Crowd,
  violations: string[],
): Promise<Table> {
  const columns = await Promise.all(
    subjects.map(async (subject, index) => {
      const before = levels[index] ?? {};
      let after = await levelAtRest(subject, crowd);
      for (let rests = 1; rests < MOST_RESTS && excesses(before, after).length > 0; rests++) {
        after = await levelAtRest(subject, crowd);
      }
      violations.push(...excesses(before, after).map((excess) => `${subject.name}: ${excess}`));
      return [before, after];
    }),
  );
  return [
    ["At rest", ...subjects.flatMap(({ name }) => [`${name}, after warm-up`, "in the end"])],
    ...Object.keys(levels[0] ?? {}).map((name) => [name, ...columns.flat().map((level) => figure(level[name] ?? 0))]),
  ];
}
