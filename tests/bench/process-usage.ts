// What processes use, from /proc.

import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const MS_PER_TICK = 10;
const PAUSE_PER_ELAPSED = 0.05;

/** Empty for a process that has ended. */
function readOf(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return "";
    throw error;
  }
}

/** Adds up fields of /proc/PID/stat, numbered as in proc(5). */
function statOf(pid: number, ...numbers: number[]): number {
  const fields = readOf(pid, "stat").split(") ").at(-1)?.split(" ") ?? [];
  return sum(numbers, (number) => Number(fields[number - 3] ?? 0));
}

export function sum<T>(items: T[], figure: (item: T) => number): number {
  return items.reduce((total, item) => total + figure(item), 0);
}

/** A process and all below it. */
export function familyOf(pid: number): number[] {
  const all = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const children = Map.groupBy(all, (candidate) => statOf(candidate, 4));
  const family = [pid];
  for (const member of family) family.push(...(children.get(member) ?? []));
  return family;
}

/** Empty for a process that has ended, even if it has not been reaped. */
export const commandLineOf = (pid: number): string => readOf(pid, "cmdline");
export const isStopped = (pid: number): boolean => /^State:\s*T/m.test(readOf(pid, "status"));
export const threadsOf = (pid: number): number => statOf(pid, 20);
export const cpuMsOf = (pid: number): number => statOf(pid, 14, 15) * MS_PER_TICK;
export const endedChildrensCpuMsOf = (pid: number): number => statOf(pid, 16, 17) * MS_PER_TICK;

/** The proportional set size, which counts a shared page once among those that share it. */
export function megabytesOf(pid: number): number {
  return Number(/^Pss:\s*(\d+) kB/m.exec(readOf(pid, "smaps_rollup"))?.[1] ?? 0) / 1024;
}

/** How far the memory of a process and all below it rose during `work`, at its highest sample. */
export async function peakGrowthMegabytes(pid: number, work: () => Promise<unknown>): Promise<number> {
  const now = (): number => sum(familyOf(pid), megabytesOf);
  const before = now();
  let peak = before;
  const start = performance.now();
  const finished = work().then(() => true);
  // A sample costs milliseconds, so long work gets them less often.
  const pause = (): Promise<boolean> => sleep((performance.now() - start) * PAUSE_PER_ELAPSED, false);
  while (!(await Promise.race([finished, pause()]))) peak = Math.max(peak, now());
  return Math.max(peak, now()) - before;
}
