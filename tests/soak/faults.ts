// What is done to the servers, and which failures that excuses.
import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dice } from "./dice.ts";
import { chromiumOf, isBrowser, isRenderer, type Subject } from "./subject.ts";

export interface Surroundings {
  subjects: Subject[];
  /** The one whose store is Valkey. */
  replica: Subject;
  disk: string;
  stallModel(ms: number): void;
  restartStore(downMs: number): Promise<void>;
}

const LOST = ["session_lost", "engine_error", "engine_unavailable", "timeout"];
/** A browser that stops answering is given up after 20 s. */
const FROZEN_BROWSER_MS = 25_000;
/** A frozen page is noticed by the next call on it, at most a call's time later. */
const FROZEN_RENDERER_MS = 15_000;
const AFTERMATH_MS = 3000;
/** Longer than a run may take. */
const STALL_MS = 17_000;

export class Faults {
  readonly counts: Record<string, number> = {};
  readonly #excuses: { subjects: Subject[]; codes: string[]; until: number }[] = [];
  readonly #surroundings: Surroundings;
  readonly #dice: Dice;

  constructor(surroundings: Surroundings, dice: Dice) {
    this.#surroundings = surroundings;
    this.#dice = dice;
  }

  /** Whether a fault that can cause this code was at work during a call that has just ended. */
  explain(subject: Subject, code: string, began: number): boolean {
    return this.#excuses.some(
      ({ subjects, codes, until }) => began < until && subjects.includes(subject) && codes.includes(code),
    );
  }

  /** One of each in turn, until `end`. */
  async inflict(end: number, pauseMs: number): Promise<void> {
    const faults: Record<string, () => unknown> = {
      "Renderers killed": () => this.#signal(isRenderer, "SIGKILL", 0),
      "Models stalled": () => this.#stallModel(),
      "Renderers frozen": () => this.#signal(isRenderer, "SIGSTOP", FROZEN_RENDERER_MS),
      "Stores restarted": () => this.#restartStore(),
      "Browsers killed": () => this.#signal(isBrowser, "SIGKILL", 0),
      "Disks filled": () => this.#fillDisk(),
      "Browsers frozen": () => this.#signal(isBrowser, "SIGSTOP", FROZEN_BROWSER_MS),
    };
    for (;;) {
      for (const [name, inflict] of Object.entries(faults)) {
        if (performance.now() + pauseMs > end) return;
        await sleep(pauseMs);
        if ((await inflict()) !== false) this.counts[name] = (this.counts[name] ?? 0) + 1;
      }
    }
  }

  #excuse(subjects: Subject[], codes: string[], lastsMs: number): void {
    this.#excuses.push({ subjects, codes, until: performance.now() + lastsMs + AFTERMATH_MS });
  }

  /** What is frozen is never thawed: the server has to get rid of it. */
  #signal(isVictim: (pid: number) => boolean, signal: "SIGKILL" | "SIGSTOP", lastsMs: number): boolean {
    const subject = this.#dice.pick(this.#surroundings.subjects);
    const candidates = chromiumOf(subject).filter(isVictim);
    if (candidates.length === 0) return false;
    const victim = this.#dice.pick(candidates);
    try {
      process.kill(victim, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ESRCH") return false;
      throw error;
    }
    this.#excuse([subject], LOST, lastsMs);
    return true;
  }

  #stallModel(): void {
    this.#excuse(this.#surroundings.subjects, ["timeout"], STALL_MS);
    this.#surroundings.stallModel(STALL_MS);
  }

  async #restartStore(): Promise<void> {
    // Either side of the 5 s after which a replica is taken for dead.
    const downMs = this.#dice.pick([500, 6000]);
    const subjects = [this.#surroundings.replica];
    // It is down until it has loaded its files, which takes longer as they grow.
    const outage = { subjects, codes: ["store_unavailable", "not_found"], until: Number.POSITIVE_INFINITY };
    this.#excuses.push(outage);
    await this.#surroundings.restartStore(downMs);
    outage.until = performance.now() + 2 * AFTERMATH_MS;
  }

  async #fillDisk(): Promise<void> {
    const fullMs = 5000;
    const { disk, subjects } = this.#surroundings;
    const filler = join(disk, "filler");
    this.#excuse(subjects, ["store_unavailable"], fullMs + AFTERMATH_MS);
    const { bavail, bsize } = statfsSync(disk);
    try {
      writeFileSync(filler, Buffer.alloc((bavail + 1) * bsize));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
    }
    await sleep(fullMs);
    rmSync(filler);
  }
}
