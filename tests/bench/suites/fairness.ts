// One agent's reads while another floods the server.

import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Report } from "../report.ts";
import { PAGES, type Page } from "../sites/pages.ts";
import { median } from "../statistics.ts";
import { type Browserd, startBrowserd } from "../tools/browserd.ts";
import { OUR_NAME } from "../tools/tool.ts";
import { type Bench, skipped } from "./suite.ts";

const FLOOD_AT_ONCE = 64;
const PAUSE_MS = 150;
const BUILD_UP_MS = 3000;

export async function fairnessSuite({ sites, tools, rounds, programs }: Bench): Promise<Report> {
  if (!tools.some((tool) => tool.name === OUR_NAME)) return skipped("Fair shares");
  using folder = mkdtempDisposableSync(join(tmpdir(), "browserd-fairness-"));
  const agents = ["quiet", "flooding"].map((name) => {
    writeFileSync(join(folder.path, name), name);
    return { name, apiKeyFile: join(folder.path, name), browser: true };
  });
  writeFileSync(join(folder.path, "config.json"), JSON.stringify({ agents }));
  await using server: Browserd = await startBrowserd(programs, { "--config": join(folder.path, "config.json") });

  const failures: string[] = [];
  const timeReads = async (): Promise<number> => {
    const latencies: number[] = [];
    for (const page of PAGES) {
      const start = performance.now();
      await server.readAs("quiet", sites.onNewSite(page.path)).catch((error: Error) => failures.push(error.message));
      latencies.push(performance.now() - start);
      await sleep(PAUSE_MS);
    }
    return median(latencies);
  };
  await timeReads();

  const quiet: number[] = [];
  const flooded: number[] = [];
  const floodRates: number[] = [];
  for (let round = 0; round < rounds; round++) {
    quiet.push(await timeReads());
    const flood = { on: true, sent: 0, answered: 0 };
    const keepFlooding = async (): Promise<void> => {
      while (flood.on) {
        const url = sites.onNewSite((PAGES[flood.sent++ % PAGES.length] as Page).path);
        await server.readAs("flooding", url).then(
          () => flood.answered++,
          () => undefined,
        );
      }
    };
    const start = performance.now();
    const flooding = Promise.all(Array.from({ length: FLOOD_AT_ONCE }, keepFlooding));
    await sleep(BUILD_UP_MS);
    flooded.push(await timeReads());
    flood.on = false;
    await flooding;
    floodRates.push((1000 * flood.answered) / (performance.now() - start));
    await sleep(BUILD_UP_MS);
  }

  const ours = (figures: number[]): Map<string, number[]> => new Map([[OUR_NAME, figures]]);
  return {
    title: "Fair shares",
    tools: [server],
    rows: [
      { label: "Median ms, alone", better: "lower", rounds: ours(quiet) },
      { label: "Median ms, during the flood", better: "lower", rounds: ours(flooded) },
      {
        label: "Times as long",
        better: "lower",
        digits: 2,
        rounds: ours(flooded.map((ms, round) => ms / (quiet[round] as number))),
      },
      { label: "The flood's own reads a second", better: "higher", rounds: ours(floodRates) },
    ],
    notes: [
      `Rounds: ${rounds}. One agent reads ${PAGES.length} pages ${PAUSE_MS} ms apart; the other keeps ${FLOOD_AT_ONCE} reads going.`,
      "Neither agent has any limit configured. A failed read of the first agent voids the figures.",
    ],
    failures,
  };
}
