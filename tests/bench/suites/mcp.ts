// A navigate, fill, click and observe round over MCP, beside @playwright/mcp.

import { ratioTarget } from "../commands/targets.ts";
import { type McpServer, refOf, startBrowserdMcp, startPlaywrightMcp } from "../mcp/servers.ts";
import type { Report, Row } from "../report.ts";
import { measureInRounds } from "../rounds.ts";
import { pythonDoc, todoApp } from "../sites/pages.ts";
import { median } from "../statistics.ts";
import { OUR_NAME } from "../tools/tool.ts";
import { type Bench, skipped } from "./suite.ts";

const TITLE = "MCP";
const TIMED_TURNS = 3;
const TYPED = "Oslo";

interface Errand {
  name: string;
  /** On a site of its own each time, so that no turn finds an earlier one's data. */
  url(): string;
  field: string;
  control: string;
  /** Text that only the page after the click has. */
  outcome: string;
}

interface Cost {
  ms: number;
  chars: number;
  /** For a model that takes a snapshot although it has been shown the outcome. */
  charsWithSnapshot: number;
}

async function runErrand(server: McpServer, errand: Errand, failures: Set<string>): Promise<Cost> {
  const start = performance.now();
  const page = await server.navigate(errand.url());
  const filled = await server.fill(refOf(page, errand.field), TYPED);
  const clicked = await server.click(refOf(page, errand.control));
  const toldByClick = clicked.includes(errand.outcome);
  const observed = toldByClick ? "" : await server.snapshot();
  const ms = performance.now() - start;
  const chars = [page, filled, clicked, observed].join("").length;
  const whole = toldByClick ? await server.snapshot() : observed;
  if (page.includes(errand.outcome) || !whole.includes(errand.outcome)) {
    failures.add(`${server.name} did not bring about "${errand.outcome}" on ${errand.name}`);
  }
  return { ms, chars, charsWithSnapshot: chars + (toldByClick ? whole.length : 0) };
}

function summed(label: string, rows: Row[]): Row {
  const rounds = new Map<string, number[]>();
  for (const [name, figures] of rows.flatMap((row) => [...row.rounds])) {
    rounds.set(
      name,
      figures.map((figure, round) => figure + (rounds.get(name)?.[round] ?? 0)),
    );
  }
  return { label, better: "lower", digits: 0, rounds };
}

export async function mcpSuite({ sites, tools, rounds, programs }: Bench): Promise<Report> {
  await using running = new AsyncDisposableStack();
  const chosen = (name: string): boolean => tools.some((tool) => tool.name === name);
  const ours = chosen(OUR_NAME) ? [running.use(await startBrowserdMcp(programs))] : [];
  const startPeer = async (flags: string[]): Promise<McpServer[]> =>
    chosen("Playwright") ? [running.use(await startPlaywrightMcp(programs, flags))] : [];
  const servers = [...ours, ...(await startPeer([]))];
  if (servers.length === 0) return skipped(TITLE);

  const errands: Errand[] = [
    {
      name: "a small form",
      url: () => sites.onNewSite("/tasks/quote.html"),
      field: 'textbox "Town"',
      control: 'button "Show quote"',
      outcome: `Quoted for ${TYPED}`,
    },
    {
      name: "TodoMVC",
      url: () => sites.onNewSite(todoApp("vanillajs").path),
      field: 'textbox "What needs to be done?"',
      control: 'heading "todos"',
      outcome: "item left",
    },
    {
      name: "heapq docs",
      url: () => sites.onNewSite(pythonDoc("library/heapq").path),
      field: 'textbox "Quick search"',
      control: 'link "next"',
      outcome: "Searching Sorted Lists",
    },
  ];
  const failures = new Set<string>();
  const timeEach = async (among: McpServer[]): Promise<Row[]> => {
    const rows: Row[] = [];
    for (const errand of errands) {
      const take = async (server: McpServer): Promise<number> => {
        const times: number[] = [];
        while (times.length <= TIMED_TURNS) times.push((await runErrand(server, errand, failures)).ms);
        return median(times.slice(1));
      };
      rows.push(await measureInRounds({ label: `${errand.name}, ms`, better: "lower", take }, among, rounds));
    }
    return rows;
  };
  const sizeEach = async (count: "chars" | "charsWithSnapshot"): Promise<Row[]> => {
    const rows: Row[] = [];
    for (const errand of errands) {
      const sizes = new Map<string, number[]>();
      for (const server of servers) sizes.set(server.name, [(await runErrand(server, errand, failures))[count]]);
      rows.push({ label: `${errand.name}, characters`, better: "lower", digits: 0, rounds: sizes });
    }
    return rows;
  };

  const times = await timeEach(servers);
  const [sizes, sizesWithSnapshot] = [await sizeEach("chars"), await sizeEach("charsWithSnapshot")];
  const hurried = await timeEach([...ours, ...(await startPeer(["--timeout-settle", "0"]))]);
  const [time, size] = [summed("all three, ms", times), summed("all three, characters", sizes)];
  const toolLists = new Map(servers.map((server) => [server.name, [server.toolListChars]]));
  return {
    title: TITLE,
    tools: servers,
    rows: [
      ...times,
      time,
      summed("all three with the peer's --timeout-settle 0, ms", hurried),
      ...sizes,
      size,
      summed("all three with a last snapshot that browserd does not need, characters", sizesWithSnapshot),
      { label: "default tool list, characters", better: "lower", digits: 0, rounds: toolLists },
    ],
    notes: [
      `Rounds: ${rounds}, interleaved, each the median of ${TIMED_TURNS} turns after one that is not timed.`,
      "A turn opens a page and sees it, fills a field and clicks by their refs, and sees the outcome: in the click's reply, or else in a snapshot.",
      "Both run over stdio with their default settings. Snapshots that Playwright MCP writes to files are not counted.",
      ...(servers.length > 1 ? [ratioTarget("time", 3, [time]), ratioTarget("characters", 2, [size])] : []),
    ],
    failures: [...failures],
  };
}
