// Whole snapshots of packaged pages: their time and their size.

import { type OpenPage, openInEach } from "../commands/open-pages.ts";
import { snapshotTargets } from "../commands/snapshot-targets.ts";
import type { Report } from "../report.ts";
import { measureInRounds, medianOf, timed } from "../rounds.ts";
import { type Page, pythonDoc, SWAGGER_UI, staticPage, todoApp } from "../sites/pages.ts";
import type { Target } from "../targets.ts";
import { FLOOR_NAME } from "../tools/tool.ts";
import type { Bench } from "./suite.ts";

interface SnapshotCase {
  subject: string;
  page: Page;
  /** From near the page's start and end. */
  mustShow: string[];
  turns: number;
}

const CASES: readonly SnapshotCase[] = [
  {
    subject: "TodoMVC",
    page: todoApp("react"),
    mustShow: ["What needs to be done?", "Double-click to edit"],
    turns: 9,
  },
  { subject: "Swagger UI", page: SWAGGER_UI, mustShow: ["Warehouse", "Removes shipments"], turns: 5 },
  {
    subject: "PostgreSQL docs",
    page: staticPage("postgresql/pageinspect"),
    mustShow: ["General Functions", "hash_metapage_info"],
    turns: 5,
  },
  { subject: "Python docs", page: pythonDoc("library/datetime"), mustShow: ["Basic date", "Please donate"], turns: 1 },
];

export async function snapshotsSuite({ sites, tools: chosen, rounds }: Bench): Promise<Report> {
  const tools = chosen.filter((tool) => tool.name !== FLOOR_NAME);
  const failures = new Set<string>();
  const targets: Target[] = [];
  for (const { subject, page, mustShow, turns } of CASES) {
    await using open = new AsyncDisposableStack();
    const pages = await openInEach(tools, sites, page, open);
    const sizes = new Map<string, number>();
    const takeTurn = async ({ name, session }: OpenPage): Promise<number> => {
      const { ms, result = "" } = await timed(async () => await session.snapshot?.());
      const missing = mustShow.find((text) => !result.includes(text));
      if (missing) failures.add(`${name}'s snapshot of ${subject} lacks "${missing}"`);
      sizes.set(name, result.length);
      return ms;
    };
    for (const each of pages) await takeTurn(each);
    const take = (each: OpenPage): Promise<number> => medianOf(turns, () => takeTurn(each));
    const time = await measureInRounds(
      { label: `snapshot, ${subject}, ms`, better: "lower", pauseMs: 40, take },
      pages,
      rounds,
    );
    targets.push(...snapshotTargets(subject, time, sizes));
  }
  return {
    title: "Snapshots",
    tools,
    rows: targets.map(({ row }) => ({ ...row, against: undefined })),
    targets,
    notes: [
      "Snapshots are whole, and each page's first is not timed. The protocol has no snapshot with refs, so there is no floor.",
      "Playwright's AI mode lists links' addresses; browserd's default does not. Puppeteer's is its accessibility tree as JSON, with no refs.",
    ],
    failures: [...failures],
  };
}
