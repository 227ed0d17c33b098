// Reads, sessions, runs and hostile pages on two servers, at and past their capacity, while things break.
import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isStopped } from "../bench/process-usage.ts";
import { startValkey } from "../bench/tools/valkey.ts";
import { startModel } from "../clients/support/model.ts";
import { fromEnvironment } from "../clients/support/programs.ts";
import { freeAddress } from "../clients/support/server.ts";
import { Crowd } from "./crowd.ts";
import { Dice } from "./dice.ts";
import { Faults } from "./faults.ts";
import { Ledger } from "./ledger.ts";
import { levelAtRest, returnToLevel } from "./levels.ts";
import { figure, type Phase, progress, type Table } from "./phase.ts";
import { orderFromShop } from "./shop.ts";
import { chromiumOf, startSites, startSubject } from "./subject.ts";

const POOL = { maxSessions: 6, queueTimeoutMs: 3000 };
const LEAST_CALLS_A_MINUTE = 10_000 / 30;
const LEAST_SHARE_RIGHT = 0.5;

function endingsOf({ counts }: Ledger): Table {
  const columns = [counts.read, counts.command, counts.run];
  const endings = [...new Set(["right", ...columns.flatMap(Object.keys).sort()])];
  const rows = endings.map((ending) => [ending, ...columns.map((column) => figure(column[ending] ?? 0))]);
  return [["Ending", "Reads", "Commands", "Runs"], ...rows];
}

export const mixed: Phase = async ({ minutes, seed, pages }) => {
  const ledger = new Ledger();
  const { violations } = ledger;
  const lengthMs = minutes * 60_000;
  const disk = fromEnvironment("SOAK_DISK");
  using site = await startSites();
  let stall: Promise<void> | undefined;
  await using model = await startModel(async (turn) => {
    await stall;
    return orderFromShop(turn);
  });
  const kept = { address: await freeAddress(), folder: join(disk, "valkey") };
  mkdirSync(kept.folder);
  let valkey = await startValkey(kept);
  await using _ = { [Symbol.asyncDispose]: () => valkey[Symbol.asyncDispose]() };

  const config = { ...model.config, pool: POOL };
  const secret = { BROWSERD_SECRET_KEY: randomBytes(32).toString("base64") };
  await using single = await startSubject("SQLite", violations, { ...config, dataDir: join(disk, "data") });
  await using replica = await startSubject("Valkey", violations, { ...config, store: valkey.url }, secret);
  const subjects = [single, replica];
  const faults = new Faults(
    {
      subjects,
      replica,
      disk,
      stallModel(ms): void {
        stall = sleep(ms);
      },
      async restartStore(downMs): Promise<void> {
        process.kill(valkey.pid, "SIGKILL");
        await sleep(downMs);
        valkey = await startValkey(kept);
      },
    },
    new Dice(`${seed} faults`),
  );
  const crowd = new Crowd({ ledger, faults, subjects, origin: site.origin, pages, seed, capacity: POOL.maxSessions });

  progress("warming up");
  await crowd.visitUntil(performance.now() + Math.min(lengthMs / 5, 120_000));
  const before = await Promise.all(subjects.map((subject) => levelAtRest(subject, crowd)));
  const warmUpCalls = ledger.total();

  const end = performance.now() + lengthMs;
  using _reports = setInterval(() => {
    progress(`${figure(ledger.total())} calls, ${violations.length} violations ${violations.at(-1) ?? ""}`);
    site.visits.length = 0;
  }, 60_000);
  await Promise.all([crowd.visitUntil(end), faults.inflict(end, Math.min(lengthMs / 20, 10_000))]);
  const calls = ledger.total() - warmUpCalls;

  progress("coming to rest");
  const levels = await returnToLevel(subjects, before, crowd, violations);
  const stillFrozen = subjects.flatMap(chromiumOf).filter(isStopped);
  if (stillFrozen.length > 0) violations.push(`${stillFrozen.length} frozen processes were never ended`);
  if (calls < minutes * LEAST_CALLS_A_MINUTE) violations.push(`only ${figure(calls)} calls were made`);
  if (ledger.total("right") < LEAST_SHARE_RIGHT * ledger.total()) violations.push("most calls got no answer");

  const figures = {
    Seconds: lengthMs / 1000,
    Seed: seed,
    "Calls after warm-up": calls,
    "Calls in all": ledger.total(),
    "Hostile visits": crowd.hostileVisits,
    "Calls dropped": ledger.total("dropped"),
    ...faults.counts,
    "Latest reply past its deadline, ms": ledger.mostLateMs,
  };
  const summary = [["The run", ""], ...Object.entries(figures).map(([name, value]) => [name, figure(value)])];
  return { tables: [summary, endingsOf(ledger), levels], violations };
};
