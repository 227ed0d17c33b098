// Runs the phases that tools/soak was asked for, and prints their figures as Markdown.
import { parseArgs } from "node:util";
import { formatTable } from "../bench/report.ts";
import { hostile } from "./hostile.ts";
import { HOSTILE_PAGES } from "./hostile-pages.ts";
import { mixed } from "./mixed.ts";
import { overload } from "./overload.ts";
import type { Options, Phase } from "./phase.ts";

const PHASES: Record<string, Phase> = { hostile, overload, mixed };
const MOST_VIOLATIONS_SHOWN = 40;

function refuse(why: string): never {
  console.error(`soak: ${why}`);
  process.exit(2);
}

function amongKeysOf(known: object, names: string[]): string[] {
  const unknown = names.find((name) => !Object.hasOwn(known, name));
  if (unknown !== undefined) refuse(`"${unknown}" is not one of ${Object.keys(known).join(", ")}`);
  return names.length > 0 ? names : Object.keys(known);
}

function readArguments(): Options & { phases: string[] } {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      minutes: { type: "string", default: "30" },
      seed: { type: "string", default: "1" },
      hold: { type: "string", default: "10" },
      pages: { type: "string" },
    },
  });
  const positive = (name: "minutes" | "seed" | "hold"): number =>
    Number(values[name]) > 0 ? Number(values[name]) : refuse(`--${name} must be a number above 0`);
  return {
    phases: amongKeysOf(PHASES, positionals),
    pages: amongKeysOf(HOSTILE_PAGES, values.pages?.split(",") ?? []),
    minutes: positive("minutes"),
    seed: positive("seed"),
    holdMs: Math.ceil(positive("hold") * 1000),
  };
}

let options: ReturnType<typeof readArguments>;
try {
  options = readArguments();
} catch (error) {
  refuse((error as Error).message);
}

let failed = false;
for (const [name, phase] of Object.entries(PHASES).filter(([name]) => options.phases.includes(name))) {
  const { tables, violations } = await phase(options);
  console.log(`\n## ${name}`);
  for (const [header = [], ...rows] of tables) console.log(`\n${formatTable(header, rows).join("\n")}`);
  console.log(`\nViolations: ${violations.length}`);
  for (const violation of violations.slice(0, MOST_VIOLATIONS_SHOWN)) console.log(`- ${violation}`);
  failed ||= violations.length > 0;
}
process.exit(failed ? 1 : 0);
