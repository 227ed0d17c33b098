// The project's speed targets. A miss is no failure, since a busy machine can cause one.

import { advantages, formatCells, formatTable, peersOf, type Row } from "./report.ts";
import { median } from "./statistics.ts";
import { FLOOR_NAME, OUR_NAME } from "./tools/tool.ts";

export interface Target {
  row: Row;
  goal: string;
  /** Absent if the tools that ran cannot tell. */
  isMet?: boolean;
}

/** Against `row.against`, or else the best peer. */
export function timesBetter(ratio: number, row: Row): Target {
  const ratios = advantages(row);
  return { row, goal: `${ratio}× ${row.against ?? ""}`.trim(), isMet: ratios && median(ratios) >= ratio };
}

/** Twice as fast as the best peer, unless even raw CDP is not; then, no slower. */
export function twiceIfFloorAllows(row: Row): Target {
  const floor = row.rounds.get(FLOOR_NAME);
  const room = floor && advantages({ ...row, rounds: new Map([...peersOf(row), [OUR_NAME, floor]]) });
  if (!room || median(room) >= 2) return timesBetter(2, row);
  return { ...timesBetter(1, row), goal: `1× (floor ${median(room).toFixed(2)}×)` };
}

export function atMost(limit: number, row: Row): Target {
  const ours = row.rounds.get(OUR_NAME);
  return { row, goal: `at most ${limit}`, isMet: ours && median(ours) <= limit };
}

function verdictOf({ isMet }: Target): string {
  if (isMet === undefined) return "";
  return isMet ? "met" : "MISSED";
}

export function formatTargets(targets: Target[]): string {
  const present = new Set(targets.flatMap(({ row }) => [...row.rounds.keys()]));
  const names = [...present].toSorted((a, b) => Number(a === FLOOR_NAME) - Number(b === FLOOR_NAME));
  const table = formatTable(
    ["Targets", ...names, "Against the best peer", "Target", "Result"],
    targets.map((target) => [target.row.label, ...formatCells(target.row, names), target.goal, verdictOf(target)]),
  );
  return [
    "",
    ...table,
    "",
    "- Each cell is the median round (lowest–highest). A ratio above 1 is in browserd's favour.",
    "- Where a target names a peer, the ratio is against that peer. A target of 2× falls to 1× where the floor itself is not twice as fast as the best peer.",
    `- ${FLOOR_NAME} is the bare protocol over a pipe, with no checks and no guard. It is never counted as a peer.`,
  ].join("\n");
}
