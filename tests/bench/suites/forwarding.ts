// What a command costs when it arrives at a replica that does not hold its session.

import { randomBytes } from "node:crypto";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Report, Row } from "../report.ts";
import { todoApp } from "../sites/pages.ts";
import { median } from "../statistics.ts";
import { startBrowserd } from "../tools/browserd.ts";
import { OUR_NAME } from "../tools/tool.ts";
import { startValkey } from "../tools/valkey.ts";
import { type Bench, skipped } from "./suite.ts";

const REPEATS = 400;
const COMMANDS: Record<string, object> = {
  get: { what: "WHAT_TEXT", selector: "h1" },
  click: { selector: "h1" },
  snapshot: {},
};

export async function forwardingSuite({ sites, tools, rounds, programs }: Bench): Promise<Report> {
  if (!tools.some((tool) => tool.name === OUR_NAME)) return skipped("Forwarding");
  await using store = await startValkey();
  using folder = mkdtempDisposableSync(join(tmpdir(), "browserd-forwarding-"));
  const flags = { "--config": join(folder.path, "config.json") };
  writeFileSync(flags["--config"], JSON.stringify({ store: store.url, shutdownGraceSeconds: 0 }));
  process.env.BROWSERD_SECRET_KEY = randomBytes(32).toString("base64");
  await using holder = await startBrowserd(programs, flags);
  await using other = await startBrowserd(programs, flags);
  await using direct = holder.openCommandStream("shared");
  await direct.send("navigate", { url: sites.onNewSite(todoApp("vanillajs").path) });
  await using forwarded = other.openCommandStream("shared");

  const rows: Row[] = [];
  for (const [command, args] of Object.entries(COMMANDS)) {
    const own: number[] = [];
    const added: number[] = [];
    for (let round = 0; round < rounds; round++) {
      const ways = [direct, forwarded].map((stream) => ({ stream, times: [] as number[] }));
      for (let repeat = 0; repeat < REPEATS; repeat++) {
        for (const { stream, times } of ways) {
          const start = performance.now();
          await stream.send(command, args);
          times.push(performance.now() - start);
        }
      }
      const [near, far] = ways.map(({ times }) => median(times)) as [number, number];
      own.push(near);
      added.push(far - near);
    }
    rows.push(
      {
        label: `${command}: median ms at its own replica`,
        better: "lower",
        digits: 2,
        rounds: new Map([[OUR_NAME, own]]),
      },
      {
        label: `${command}: ms that forwarding adds`,
        better: "lower",
        digits: 2,
        rounds: new Map([[OUR_NAME, added]]),
      },
    );
  }
  return {
    title: "Forwarding",
    tools: [holder],
    rows,
    notes: [
      `Rounds: ${rounds}, each of ${REPEATS} commands to each of two replicas in turn, on open streams.`,
      "The replicas and Valkey are on loopback, without TLS. A real network adds its round trips to both.",
    ],
    failures: [],
  };
}
