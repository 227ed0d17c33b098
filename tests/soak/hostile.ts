// Each hostile page in a read and a session at once, beside a bystander in the same two Chromiums.
import { setTimeout as sleep } from "node:timers/promises";
import { megabytesOf, sum } from "../bench/process-usage.ts";
import { driveHostile, follow, openShop, order, readHostile, readShop } from "./errands.ts";
import { Ledger } from "./ledger.ts";
import { figure, type Phase, progress, type Table } from "./phase.ts";
import { chromiumOf, isBrowser, type Subject, startSites, startSubject } from "./subject.ts";
import { Visitor } from "./visitor.ts";

// What a call gets by default.
const BYSTANDER_TIMEOUT_MS = 30_000;
const MEMORY: { name: string; capMb: number; of(subject: Subject): number[] }[] = [
  { name: "browserd", capMb: 300, of: ({ server }) => [server.pid] },
  { name: "Browser processes", capMb: 3500, of: (subject) => chromiumOf(subject).filter(isBrowser) },
  { name: "All of Chromium", capMb: 4500, of: chromiumOf },
];

function summary({ endings }: Visitor): string {
  const failures = endings.filter(({ ending }) => ending !== "right").map(({ ending, reason }) => reason || ending);
  return [...new Set(failures)].join(", ") || "answers";
}

export const hostile: Phase = async ({ pages, holdMs }) => {
  const ledger = new Ledger();
  const { violations } = ledger;
  const table: Table = [
    ["Page", "Read", "Session", ...MEMORY.map(({ name }) => `${name}, MB`), "Bystander's slowest, ms"],
  ];
  using site = await startSites();
  await using subject = await startSubject("hostile", violations);
  const visit = { ledger, address: subject.server.address, agent: "first", timeoutMs: BYSTANDER_TIMEOUT_MS } as const;

  for (const name of pages) {
    const innocent = { ...visit, user: "bystander", label: `beside ${name}`, isExpected: () => false };
    const reckless = { ...visit, user: "reckless", label: name, isExpected: () => true };
    using bystander = new Visitor(innocent);
    using reader = new Visitor(reckless);
    using driver = new Visitor(reckless);
    let standing = await follow(bystander, openShop(bystander, site.origin));
    let going = true;
    const peaks = MEMORY.map(() => 0);

    async function standBy(): Promise<void> {
      for (let round = 0; standing && (round === 0 || going); round++) {
        await sleep(250);
        standing = (await follow(bystander, order(`item ${round}`))) && (await readShop(bystander, site.origin));
      }
    }
    async function watchMemory(): Promise<void> {
      for (; going; await sleep(400)) {
        for (const [index, { capMb, of }] of MEMORY.entries()) {
          const megabytes = sum(of(subject), megabytesOf);
          peaks[index] = Math.max(peaks[index] ?? 0, megabytes);
          // The violation is certain, and the machine must survive it.
          if (megabytes > 1.5 * capMb) for (const visitor of [reader, driver]) visitor[Symbol.dispose]();
        }
      }
    }
    const watching = Promise.all([standBy(), watchMemory()]);
    const url = `${site.origin}/hostile/${name}`;
    await Promise.all([readHostile(reader, url, holdMs), driveHostile(driver, url, holdMs)]);
    going = false;
    await watching;

    for (const [index, { name: part, capMb }] of MEMORY.entries()) {
      const peak = peaks[index] ?? 0;
      if (peak > capMb) violations.push(`${name}: ${part} took ${figure(peak)} MB, over the cap of ${figure(capMb)}`);
    }
    const slowest = Math.max(...bystander.endings.map(({ ms }) => ms));
    table.push([name, summary(reader), summary(driver), ...[...peaks, slowest].map((value) => figure(value))]);
    progress(table.at(-1)?.join(" | ") ?? "");
    site.visits.length = 0;
  }
  return { tables: [table], violations };
};
