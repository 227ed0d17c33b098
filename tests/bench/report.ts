// Prints results as Markdown, ready for the docs.

import { execFileSync } from "node:child_process";
import { availableParallelism, cpus, totalmem } from "node:os";
import { median, spread } from "./statistics.ts";
import { OUR_NAME, type Tool } from "./tools/tool.ts";

export interface Row {
  label: string;
  better: "lower" | "higher";
  /** Decimal places. Defaults to 1. */
  digits?: number;
  /** One figure a round, by tool name. A tool that the row does not apply to is absent. */
  rounds: Map<string, number[]>;
}

export interface Report {
  title: string;
  tools: Pick<Tool, "name" | "version">[];
  rows: Row[];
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

/** How many times better we did than the better peer, round by round. */
export function advantages({ rounds, better }: Row): number[] | undefined {
  const advantage = (ours: number, theirs: number): number => (better === "lower" ? theirs / ours : ours / theirs);
  const ours = rounds.get(OUR_NAME);
  if (!ours) return undefined;
  return [...rounds]
    .filter(([name]) => name !== OUR_NAME)
    .map(([, theirs]) => theirs.map((figure, round) => advantage(ours[round] ?? Number.NaN, figure)))
    .toSorted((a, b) => median(a) - median(b))[0];
}

export function formatTable(header: string[], body: string[][]): string[] {
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)));
  return [header, widths.map((width) => "-".repeat(width)), ...body].map(
    (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`,
  );
}

export function formatReport({ title, tools, rows, notes, failures }: Report): string {
  const hasPeers = tools.length > 1;
  const table = formatTable(
    [
      title,
      ...tools.map((tool) => `${tool.name} ${tool.version ?? ""}`.trim()),
      ...(hasPeers ? ["Against the better peer"] : []),
    ],
    rows.map((row) => [
      row.label,
      ...tools.map((tool) => formatSpread(row.rounds.get(tool.name), row.digits ?? 1)),
      ...(hasPeers ? [formatSpread(advantages(row), 2, "×")] : []),
    ]),
  );
  const legend = "Each cell is the median round (lowest–highest). A ratio above 1 is in browserd's favour.";
  return [
    "",
    ...table,
    "",
    ...(hasPeers ? [legend, ...notes] : notes).map((note) => `- ${note}`),
    ...failures.map((failure) => `\nFAILED: ${failure}`),
  ].join("\n");
}
