// How every call ended, and the rules that it must have kept.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../clients/support/programs.ts";
import type { Reply } from "../clients/support/rpc.ts";
import { markersIn } from "./shop.ts";

/** A failed call's reply waits up to a second for its screenshot, and the machine is busy. */
export const GRACE_MS = 2000;
const DOCUMENTED = readFileSync(join(ROOT, "docs/running.md"), "utf8");

export type Kind = "read" | "command" | "run";

export interface Ending {
  kind: Kind;
  /** Names the call in a violation. */
  label: string;
  marker: string;
  timeoutMs: number;
  began: number;
  ended: number;
  /** Absent if none came. */
  reply?: Reply;
  /** Whether a reply that claims success is right. */
  isRight(reply: Reply): boolean;
  /** Whether there was cause for this failure. */
  isExpected(code: string, began: number): boolean;
}

function codeOf(reply: Reply): string | undefined {
  if (reply.stopReason === "STOP_REASON_TIMEOUT") return "timeout";
  return reply.code ?? (reply.error ? "no code" : undefined);
}

export class Ledger {
  readonly violations: string[] = [];
  /** For each kind of call, how many ended as "right", "wrong", "dropped" or with each code. */
  readonly counts: Record<Kind, Record<string, number>> = { read: {}, command: {}, run: {} };
  mostLateMs = 0;

  /** Returns how the call ended. */
  judge({ kind, label, marker, timeoutMs, began, ended, reply, isRight, isExpected }: Ending): string {
    const text = JSON.stringify(reply) ?? "";
    const violate = (what: string): void => {
      this.violations.push(`${new Date().toISOString().slice(11, 19)} ${label} ${what} ${text.slice(0, 300)}`);
    };
    const lateMs = ended - began - timeoutMs;
    this.mostLateMs = Math.max(this.mostLateMs, lateMs);
    if (lateMs > GRACE_MS) violate(`was ${Math.round(lateMs)} ms late`);
    if (!reply) return this.count(kind, "no reply");
    if (markersIn(text).some((found) => found !== marker)) violate("got another's content");

    const code = codeOf(reply);
    if (!code) {
      if (isRight(reply)) return this.count(kind, "right");
      violate("got a wrong answer");
    } else if (!DOCUMENTED.includes(`\`${code}\``)) {
      violate("failed with no documented code");
    } else if (!isExpected(code, began)) {
      violate("failed for no cause");
    }
    return this.count(kind, code ?? "wrong");
  }

  count(kind: Kind, ending: string): string {
    this.counts[kind][ending] = (this.counts[kind][ending] ?? 0) + 1;
    return ending;
  }

  /** Of every ending, unless one is named. */
  total(ending?: string): number {
    const entries = Object.values(this.counts).flatMap((counts) => Object.entries(counts));
    return entries.reduce((total, [name, count]) => total + ((ending ?? name) === name ? count : 0), 0);
  }
}
