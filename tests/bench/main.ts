// Starts the sites and the tools, and runs the chosen suites. tools/bench supplies the paths.

import { parseArgs } from "node:util";
import { describeMachine, formatReport } from "./report.ts";
import { startSites } from "./sites/sites.ts";
import { commandsSuite } from "./suites/commands.ts";
import { controlsSuite } from "./suites/controls.ts";
import { fairnessSuite } from "./suites/fairness.ts";
import { forwardingSuite } from "./suites/forwarding.ts";
import { mcpSuite } from "./suites/mcp.ts";
import { readSuite } from "./suites/read.ts";
import { sizingSuite } from "./suites/sizing.ts";
import type { Suite } from "./suites/suite.ts";
import { tasksSuite } from "./suites/tasks.ts";
import { todomvcSuite } from "./suites/todomvc.ts";
import { startBrowserd } from "./tools/browserd.ts";
import { startPlaywright } from "./tools/playwright.ts";
import { startPuppeteer } from "./tools/puppeteer.ts";
import type { Programs, StartTool, Tool } from "./tools/tool.ts";

const SUITES: Record<string, Suite> = {
  read: readSuite,
  commands: commandsSuite,
  todomvc: todomvcSuite,
  controls: controlsSuite,
  tasks: tasksSuite,
  fairness: fairnessSuite,
  forwarding: forwardingSuite,
  sizing: sizingSuite,
  mcp: mcpSuite,
};
const TOOLS: Record<string, StartTool> = {
  browserd: startBrowserd,
  playwright: startPlaywright,
  puppeteer: startPuppeteer,
};

interface Options {
  suites: Suite[];
  tools: StartTool[];
  rounds: number;
  programs: Programs;
  pythonDocs: string;
}

function choose<T>(kind: string, known: Record<string, T>, names: string[] = []): T[] {
  if (names.length === 0) return Object.values(known);
  return [...new Set(names)].map((name) => {
    const chosen = known[name];
    if (!chosen) throw new Error(`no ${kind} is called "${name}"; choose from ${Object.keys(known).join(", ")}`);
    return chosen;
  });
}

function parseOptions(): Options {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      tools: { type: "string" },
      rounds: { type: "string", default: "3" },
      browserd: { type: "string" },
      chromium: { type: "string" },
      "python-docs": { type: "string" },
      "browser-use-python": { type: "string" },
    },
  });
  const { browserd, chromium, "python-docs": pythonDocs } = values;
  if (!browserd || !chromium || !pythonDocs) throw new Error("run this through tools/bench");
  const rounds = Number(values.rounds);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds takes a whole number above 0");
  return {
    suites: choose("suite", SUITES, positionals),
    tools: choose("tool", TOOLS, values.tools?.split(",")),
    rounds,
    programs: { browserd, chromium, browserUsePython: values["browser-use-python"] },
    pythonDocs,
  };
}

/** Returns whether every tool gave the right results. */
async function runSuite(suite: Suite, { tools: starters, rounds, programs, pythonDocs }: Options): Promise<boolean> {
  await using running = new AsyncDisposableStack();
  const sites = running.use(await startSites(pythonDocs));
  const tools: Tool[] = [];
  for (const start of starters) tools.push(running.use(await start(programs)));
  const report = await suite({ sites, tools, rounds, programs });
  console.log(formatReport(report));
  return report.failures.length === 0;
}

let options: Options;
try {
  options = parseOptions();
} catch (error) {
  console.error(`bench: ${(error as Error).message}`);
  process.exit(2);
}
console.log(describeMachine(options.programs.chromium));
for (const suite of options.suites) {
  if (!(await runSuite(suite, options))) process.exitCode = 1;
}
