// Errands and reads over MCP, beside @playwright/mcp.

import { type McpServer, refOf, startBrowserdMcp, startPlaywrightMcp } from "../mcp/servers.ts";
import { type Report, type Row, singleRow } from "../report.ts";
import { measureInRounds, timed } from "../rounds.ts";
import { FIRST_WORDS, generatedPage } from "../sites/generated.ts";
import { FORM_PAGE, type Page, pythonDoc, todoApp } from "../sites/pages.ts";
import { OUR_NAME, PLAYWRIGHT_NAME } from "../tools/tool.ts";
import { type Bench, skipped } from "./suite.ts";

const TITLE = "MCP";
const TYPED = "Oslo";

const READS: readonly { label: string; page: Page; mustShow: string }[] = [
  { label: "read, heapq docs", page: pythonDoc("library/heapq"), mustShow: "Please donate" },
  { label: "read, 50,000 elements", page: generatedPage("elements", 50_000), mustShow: FIRST_WORDS },
];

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
    chosen(PLAYWRIGHT_NAME) ? [running.use(await startPlaywrightMcp(programs, flags))] : [];
  const servers = [...ours, ...(await startPeer([]))];
  if (servers.length === 0) return skipped(TITLE);

  const errands: Errand[] = [
    {
      name: "a small form",
      url: () => sites.onNewSite(FORM_PAGE.path),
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
      const take = async (server: McpServer): Promise<number> => (await runErrand(server, errand, failures)).ms;
      rows.push(await measureInRounds({ label: `${errand.name}, ms`, better: "lower", take }, among, rounds));
    }
    return rows;
  };
  const sizes: Row[] = [];
  const sizesWithSnapshot: Row[] = [];
  // Untimed, so it also warms both up.
  for (const errand of errands) {
    const costs: [string, Cost][] = [];
    for (const server of servers) costs.push([server.name, await runErrand(server, errand, failures)]);
    const row = (count: keyof Cost): Row =>
      singleRow(
        `${errand.name}, characters`,
        costs.map(([name, cost]) => [name, cost[count]]),
        0,
      );
    sizes.push(row("chars"));
    sizesWithSnapshot.push(row("charsWithSnapshot"));
  }
  const times = await timeEach(servers);
  const unsettled = [...ours, ...(await startPeer(["--timeout-settle", "0"]))];
  for (const server of unsettled) await runErrand(server, errands[0] as Errand, failures);
  const hurried = await timeEach(unsettled);

  const readers = [...ours, ...(await startPeer(["--timeout-settle", "0", "--snapshot-mode", "none"]))];
  for (const server of readers) await server.read(sites.onNewSite(FORM_PAGE.path), FORM_PAGE);
  const reads: Row[] = [];
  for (const { label, page, mustShow } of READS) {
    const take = async (server: McpServer): Promise<number> => {
      const { ms, result } = await timed(() => server.read(sites.onNewSite(page.path), page));
      if (!result.includes(mustShow)) failures.add(`${server.name}'s ${label} lacks "${mustShow}"`);
      return ms;
    };
    reads.push(await measureInRounds({ label: `${label}, ms`, better: "lower", take }, readers, rounds));
  }
  return {
    title: TITLE,
    tools: servers,
    rows: [
      ...times,
      summed("all three, ms", times),
      summed("all three with the peer's --timeout-settle 0, ms", hurried),
      ...reads,
      ...sizes,
      summed("all three, characters", sizes),
      summed("all three with a last snapshot that browserd does not need, characters", sizesWithSnapshot),
      singleRow(
        "default tool list, characters",
        servers.map((server) => [server.name, server.toolListChars]),
        0,
      ),
    ],
    notes: [
      "A round is one turn, on servers that have been warmed up.",
      "A turn opens a page and sees it, fills a field and clicks by their refs, and sees the outcome: in the click's reply, or else in a snapshot.",
      "Both run over stdio with their default settings. Snapshots that Playwright MCP writes to files are not counted.",
      "A read is browser_read, in a fresh context. Playwright MCP has none, so it navigates its one tab and evaluates a script, with its wait and its snapshots off.",
    ],
    failures: [...failures],
  };
}
