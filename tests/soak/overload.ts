// Right answers a second while reads arrive faster than they can be served, however many are refused.
import { setTimeout as sleep } from "node:timers/promises";
import { readShop } from "./errands.ts";
import { Ledger } from "./ledger.ts";
import { figure, type Phase, progress, type Table } from "./phase.ts";
import { AGENTS, startSites, startSubject } from "./subject.ts";
import { Visitor } from "./visitor.ts";

const POOLS = { "The default pool": {}, "A pool of 12": { maxSessions: 12 } };
const TIMEOUT_MS = 4000;
const MEASURE_MS = 8000;
const CLIENTS_AT_CAPACITY = 6;
const OVERLOADS = [2, 5];
const LEAST_SHARE = 0.8;

export const overload: Phase = async () => {
  const ledger = new Ledger();
  const { violations } = ledger;
  const table: Table = [["Right reads a second", "At capacity", ...OVERLOADS.map((times) => `Offered ${times}× that`)]];
  using site = await startSites();

  for (const [name, pool] of Object.entries(POOLS)) {
    await using subject = await startSubject(name, violations, { pool });
    let sent = 0;
    async function read(): Promise<void> {
      using visitor = new Visitor({
        ledger,
        address: subject.server.address,
        agent: AGENTS[sent % AGENTS.length] ?? "first",
        user: `user-${sent++}`,
        label: name,
        timeoutMs: TIMEOUT_MS,
        isExpected: (code) => code === "session_cap" || code === "timeout",
      });
      await readShop(visitor, site.origin);
    }

    /** Counts only once any queue has had the time to fill. */
    async function rateUnder(offer: (going: () => boolean) => Promise<unknown>): Promise<number> {
      let going = true;
      const offering = offer(() => going);
      await sleep(TIMEOUT_MS);
      const [before, began] = [ledger.total("right"), performance.now()];
      await sleep(MEASURE_MS);
      const rate = ((ledger.total("right") - before) * 1000) / (performance.now() - began);
      going = false;
      await offering;
      return rate;
    }
    const oneAfterAnother = async (going: () => boolean): Promise<void> => {
      while (going()) await read();
    };
    const atRate = (perSecond: number) => async (going: () => boolean) => {
      const reads: Promise<void>[] = [];
      for (const began = performance.now(); going(); await sleep(10)) {
        while (reads.length < ((performance.now() - began) * perSecond) / 1000) reads.push(read());
      }
      await Promise.all(reads);
    };

    const capacity = await rateUnder((going) =>
      Promise.all(Array.from({ length: CLIENTS_AT_CAPACITY }, () => oneAfterAnother(going))),
    );
    const rates = [capacity];
    for (const times of OVERLOADS) rates.push(await rateUnder(atRate(times * capacity)));
    const peak = Math.max(...rates);
    table.push([name, ...rates.map((rate) => `${figure(rate, 1)} (${figure((100 * rate) / peak)}%)`)]);
    progress(table.at(-1)?.join(" | ") ?? "");
    if (!rates.slice(1).every((rate) => rate / peak >= LEAST_SHARE)) {
      violations.push(`${name}: past capacity, throughput fell under ${100 * LEAST_SHARE}% of its peak`);
    }
  }
  return { tables: [table], violations };
};
