// Prints results as Markdown, ready for the docs.

import { execFileSync } from "node:child_process";
import { availableParallelism, cpus, totalmem } from "node:os";
import { median, spread } from "./statistics.ts";
import type { Target } from "./targets.ts";
import { FLOOR_NAME, OUR_NAME, type Tool } from "./tools/tool.ts";

export interface Row {
  label: string;
  better: "lower" | "higher";
  /** Decimal places. Defaults to 1. */
  digits?: number;
  /** One figure a round, by tool name. A tool that the row does not apply to is absent. */
  rounds: Map<string, number[]>;
  /** The one peer that the ratio is taken against. Defaults to the best. */
  against?: string;
}

export interface Report {
  title: string;
  tools: Pick<Tool, "name" | "version">[];
  rows: Row[];
  targets?: Target[];
  /** How the figures were taken. */
  notes: string[];
  /** Wrong results. Any of them voids the figures. */
  failures: string[];
}

export function describeMachine(chromium: string): string {
  const version = execFileSync(chromium, ["--version"], { encoding: "utf8" }).trim();
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${version}, sandbox on; ${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory} GiB`;
}

function formatSpread(samples: number[] | undefined, digits: number, unit = ""): string {
  if (!samples) return "";
  const { median, lowest, highest } = spread(samples);
  const range = samples.length > 1 ? ` (${lowest.toFixed(digits)}–${highest.toFixed(digits)})` : "";
  return `${median.toFixed(digits)}${unit}${range}`;
}

export function peersOf({ rounds, against }: Row): [string, number[]][] {
  return [...rounds].filter(([name]) => (against ? name === against : name !== OUR_NAME && name !== FLOOR_NAME));
}

/** How many times better we did than the best peer, round by round. */
export function advantages(row: Row): number[] | undefined {
  const { rounds, better } = row;
  const advantage = (ours: number, theirs: number): number => (better === "lower" ? theirs / ours : ours / theirs);
  const ours = rounds.get(OUR_NAME);
  if (!ours) return undefined;
  return peersOf(row)
    .map(([, theirs]) => theirs.map((figure, round) => advantage(ours[round] ?? Number.NaN, figure)))
    .toSorted((a, b) => median(a) - median(b))[0];
}

export function formatTable(header: string[], body: string[][]): string[] {
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)));
  return [header, widths.map((width) => "-".repeat(width)), ...body].map(
    (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`,
  );
}

/** Each named tool's figure, and then the ratio. */
export function formatCells(row: Row, names: string[]): string[] {
  const figures = names.map((name) => formatSpread(row.rounds.get(name), row.digits ?? 1));
  return [...figures, formatSpread(advantages(row), 2, "×")];
}

export function formatReport({ title, tools, rows, notes, failures }: Report): string {
  const names = tools.map((tool) => tool.name);
  const columns = tools.map((tool) => `${tool.name} ${tool.version ?? ""}`.trim());
  if (tools.length > 1) columns.push("Against the best peer");
  const table = formatTable(
    [title, ...columns],
    rows.map((row) => [row.label, ...formatCells(row, names).slice(0, columns.length)]),
  );
  return [
    "",
    ...table,
    "",
    ...notes.map((note) => `- ${note}`),
    ...failures.map((failure) => `\nFAILED: ${failure}`),
  ].join("\n");
}

/** A row of figures that were taken once, where less is better. */
export function singleRow(label: string, figures: Iterable<readonly [string, number]>, digits?: number): Row {
  return { label, better: "lower", digits, rounds: new Map([...figures].map(([name, figure]) => [name, [figure]])) };
}
