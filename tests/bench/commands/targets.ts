// Says whether the figures meet the project's targets. A miss is no failure, since a busy machine can cause one.

import { advantages, type Row } from "../report.ts";
import { median } from "../statistics.ts";
import { OUR_NAME } from "../tools/tool.ts";

const ALLOWED_LAG_MS = 1;

function verdict(target: string, misses: Row[]): string {
  const outcome = misses.length === 0 ? "met" : `MISSED by ${misses.map((row) => `"${row.label}"`).join(", ")}`;
  return `Target, ${target}: ${outcome}.`;
}

function lagOf({ rounds }: Row): number {
  const peers = [...rounds].filter(([name]) => name !== OUR_NAME).map(([, figures]) => median(figures));
  return median(rounds.get(OUR_NAME) ?? []) - Math.min(...peers);
}

export function ratioTarget(subject: string, ratio: number, rows: Row[]): string {
  const misses = rows.filter((row) => median(advantages(row) ?? [0]) < ratio);
  return verdict(`${subject} ${ratio}× better`, misses);
}

export function lagTarget(rows: Row[]): string {
  const misses = rows.filter((row) => lagOf(row) > ALLOWED_LAG_MS);
  return verdict(`no command over ${ALLOWED_LAG_MS} ms slower`, misses);
}
