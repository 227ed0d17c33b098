// Starts the sites and the tools, and runs the chosen suites. tools/bench supplies the paths.

import { inspect, parseArgs } from "node:util";
import { describeMachine, formatReport, type Report } from "./report.ts";
import { startSites } from "./sites/sites.ts";
import { cliSuite } from "./suites/cli.ts";
import { commandsSuite } from "./suites/commands.ts";
import { controlsSuite } from "./suites/controls.ts";
import { fairnessSuite } from "./suites/fairness.ts";
import { forwardingSuite } from "./suites/forwarding.ts";
import { largeSuite } from "./suites/large.ts";
import { mcpSuite } from "./suites/mcp.ts";
import { readSuite } from "./suites/read.ts";
import { sessionsSuite } from "./suites/sessions.ts";
import { sizingSuite } from "./suites/sizing.ts";
import { snapshotsSuite } from "./suites/snapshots.ts";
import type { Suite } from "./suites/suite.ts";
import { tasksSuite } from "./suites/tasks.ts";
import { todomvcSuite } from "./suites/todomvc.ts";
import { formatTargets } from "./targets.ts";
import { startAgentBrowser } from "./tools/agent-browser.ts";
import { startBrowserd } from "./tools/browserd.ts";
import { startPlaywright } from "./tools/playwright.ts";
import { startPuppeteer } from "./tools/puppeteer.ts";
import { startRawCdp } from "./tools/raw-cdp.ts";
import type { Programs, StartTool, Tool } from "./tools/tool.ts";

/** What "speed" stands for: the suites behind the table of targets. */
const SPEED_SUITES: Record<string, Suite> = {
  read: readSuite,
  commands: commandsSuite,
  snapshots: snapshotsSuite,
  controls: controlsSuite,
  cli: cliSuite,
  mcp: mcpSuite,
  large: largeSuite,
  sessions: sessionsSuite,
};
const SUITES: Record<string, Suite> = {
  ...SPEED_SUITES,
  todomvc: todomvcSuite,
  tasks: tasksSuite,
  fairness: fairnessSuite,
  forwarding: forwardingSuite,
  sizing: sizingSuite,
};
const TOOLS: Record<string, StartTool> = {
  browserd: startBrowserd,
  playwright: startPlaywright,
  puppeteer: startPuppeteer,
  "agent-browser": startAgentBrowser,
  cdp: startRawCdp,
};

interface Options {
  suites: Suite[];
  tools: StartTool[];
  rounds: number;
  programs: Programs;
  docs: string;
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
      docs: { type: "string" },
      "browser-use-python": { type: "string" },
    },
  });
  const { browserd, chromium, docs } = values;
  if (!browserd || !chromium || !docs) throw new Error("run this through tools/bench");
  const rounds = Number(values.rounds);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds takes a whole number above 0");
  return {
    suites: choose(
      "suite",
      SUITES,
      positionals.flatMap((name) => (name === "speed" ? Object.keys(SPEED_SUITES) : name)),
    ),
    tools: choose("tool", TOOLS, values.tools?.split(",")),
    rounds,
    programs: { browserd, chromium, browserUsePython: values["browser-use-python"] },
    docs,
  };
}

async function runSuite(suite: Suite, { tools: starters, rounds, programs, docs }: Options): Promise<Report> {
  await using running = new AsyncDisposableStack();
  const sites = running.use(await startSites(docs));
  const tools: Tool[] = [];
  for (const start of starters) tools.push(running.use(await start(programs)));
  return await suite({ sites, tools, rounds, programs });
}

let options: Options;
try {
  options = parseOptions();
} catch (error) {
  console.error(`bench: ${(error as Error).message}`);
  process.exit(2);
}
console.log(describeMachine(options.programs.chromium));
const reports: Report[] = [];
for (const suite of options.suites) {
  // One suite's crash should not cost the others' figures.
  const report = await runSuite(suite, options).catch((error: unknown): Report => {
    return { title: suite.name, tools: [], rows: [], notes: [], failures: [inspect(error)] };
  });
  reports.push(report);
}
const targets = reports.flatMap((report) => report.targets ?? []);
if (targets.length > 0) console.log(formatTargets(targets));
for (const report of reports) console.log(formatReport(report));
const failures = reports.flatMap((report) => report.failures).length;
console.log(`\nRounds: ${options.rounds}, interleaved. Took ${Math.round(process.uptime())} s. Failures: ${failures}.`);
if (failures > 0) process.exitCode = 1;
