// How many of the controls in Chromium's accessibility tree the snapshot shows, with the same role and name.

import { type Report, type Row, singleRow } from "../report.ts";
import { PAGES, SAMPLED_PAGES } from "../sites/pages.ts";
import { atMost } from "../targets.ts";
import { navigateUntilRendered } from "../tools/browserd-session.ts";
import { type Control, chromiumControls } from "../tools/chromium-controls.ts";
import { launchPlaywright } from "../tools/playwright.ts";
import { snapshotRows } from "../tools/snapshot-rows.ts";
import { type Bench, skipped, toolsWith } from "./suite.ts";

const TITLE = "Controls in the snapshot, %";
const REQUIRED_PERCENT = 98;
const MISSES_LISTED_PER_PAGE = 5;

function describe({ role, name }: Control): string {
  return `${role} ${JSON.stringify(name.replace(/\s+/g, " ").trim())}`;
}

/** A row stands for one control only, so ten links of one name need ten rows. */
function missingFrom(shown: Control[], expected: Control[]): string[] {
  const unclaimed = Map.groupBy(shown, describe);
  return expected.map(describe).filter((control) => !unclaimed.get(control)?.pop());
}

export async function controlsSuite({ sites, tools, programs }: Bench): Promise<Report> {
  const [browserd] = toolsWith("openCommandStream", tools);
  if (!browserd) return skipped(TITLE);
  await using reference = await launchPlaywright(programs);
  const shareRow = (subject: string, found: number, total: number): Row => ({
    label: `${subject}: ${found} of ${total}`,
    better: "higher",
    rounds: new Map([[browserd.name, [(100 * found) / total]]]),
  });

  const rows: Row[] = [];
  const misses: string[] = [];
  let found = 0;
  let total = 0;
  for (const page of [...PAGES, ...SAMPLED_PAGES]) {
    const expected = await chromiumControls(reference, sites.onNewSite(page.path), page);
    await using stream = browserd.openCommandStream();
    await navigateUntilRendered(stream, sites.onNewSite(page.path), page);
    const missing = missingFrom(await snapshotRows(stream), expected);
    rows.push(shareRow(page.path, expected.length - missing.length, expected.length));
    if (missing.length > 0) misses.push(`${page.path} lacks ${missing.slice(0, MISSES_LISTED_PER_PAGE).join(", ")}`);
    found += expected.length - missing.length;
    total += expected.length;
  }
  const isEnough = (100 * found) / total >= REQUIRED_PERCENT;
  return {
    title: TITLE,
    tools: [browserd],
    rows: [...rows, shareRow("All pages", found, total)],
    targets: [atMost(0, singleRow(`Controls lost from snapshots, of ${total}`, [[browserd.name, total - found]], 0))],
    notes: ["Against Accessibility.getFullAXTree in plain Chromium. Names must be equal, whitespace aside.", ...misses],
    failures: isEnough ? [] : [`the snapshots show ${found} of ${total} controls, under ${REQUIRED_PERCENT}%`],
  };
}
