// The clients of the mixed phase.
import { setTimeout as sleep } from "node:timers/promises";
import { Dice } from "./dice.ts";
import { driveHostile, inSession, openShop, order, orderByRun, readHostile, readShop, saveAndLoad } from "./errands.ts";
import type { Faults } from "./faults.ts";
import type { Ledger } from "./ledger.ts";
import { startRelay } from "./relay.ts";
import { AGENTS, type Subject } from "./subject.ts";
import { type Visit, Visitor } from "./visitor.ts";

const TIMEOUT_MS = 15_000;
const USERS = ["ann", "bo", "cy", "di", "ed", "flo"];
/** The crowd is at capacity for this long, then three times as large for as long. */
const TIDE_MS = 15_000;
const HOSTILE_HOLD_MS = 2000;
/** A full server refuses, and so does one whose user has three runs. */
const REFUSALS = ["session_cap", "BROWSER_EXECUTE_CONCURRENCY"];

export interface Scene {
  ledger: Ledger;
  faults: Faults;
  subjects: Subject[];
  origin: string;
  pages: string[];
  seed: number;
  /** Of each subject. */
  capacity: number;
}

export class Crowd {
  hostileVisits = 0;
  readonly #scene: Scene;
  #hostileOpen = false;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  async visitUntil(end: number): Promise<void> {
    const { subjects, capacity, seed } = this.#scene;
    const began = performance.now();
    const client = async (subject: Subject, index: number): Promise<void> => {
      const dice = new Dice(`${seed} ${subject.name} ${index}`);
      while (performance.now() < end) {
        const atCapacity = (performance.now() - began) % (2 * TIDE_MS) < TIDE_MS;
        if ((atCapacity && index >= capacity) || !(await this.#visit(subject, dice))) await sleep(250);
      }
    };
    await Promise.all(
      subjects.flatMap((subject) => Array.from({ length: 3 * capacity }, (_, index) => client(subject, index))),
    );
  }

  /** Has every agent read and open a session, so that each of their Chromiums is running. */
  async touch(subject: Subject): Promise<void> {
    for (const agent of AGENTS) {
      using visitor = new Visitor({ ...this.#visitTo(subject), agent, user: "quiet" });
      await readShop(visitor, this.#scene.origin);
      await inSession(visitor, openShop(visitor, this.#scene.origin));
    }
  }

  #visitTo(subject: Subject): Omit<Visit, "agent" | "user"> {
    const { ledger, faults } = this.#scene;
    return {
      ledger,
      address: subject.server.address,
      label: subject.name,
      timeoutMs: TIMEOUT_MS,
      isExpected: (code, began) => REFUSALS.includes(code) || faults.explain(subject, code, began),
    };
  }

  async #visit(subject: Subject, dice: Dice): Promise<boolean> {
    const visit = { ...this.#visitTo(subject), agent: dice.pick(AGENTS), user: dice.pick(USERS) };
    const roll = dice.below(100);
    if (roll < 3 && !this.#hostileOpen) return this.#meetHostilePage(visit, dice);
    if (roll >= 92) return this.#dropOut(visit, dice);
    using visitor = new Visitor(visit);
    return await this.#errand(visitor, dice);
  }

  #errand(visitor: Visitor, dice: Dice): Promise<boolean> {
    // Most visits are to one site, which is where something could be left for the next.
    const origin = this.#scene.origin.replace("127.0.0.1", `127.0.0.${dice.pick([1, 1, 1, 2, 3])}`);
    const roll = dice.below(100);
    if (roll < 60) return readShop(visitor, origin);
    if (roll < 72) return orderByRun(visitor, origin, dice.pick([true, false]));
    const steps = [...openShop(visitor, origin), ...order(visitor.marker), ...(roll < 86 ? saveAndLoad(visitor) : [])];
    return inSession(visitor, steps, dice.pick(["", visitor.marker]));
  }

  /** One at a time, since the machine's memory has room for few. */
  async #meetHostilePage(visit: Visit, dice: Dice): Promise<boolean> {
    const { pages, origin } = this.#scene;
    const name = pages[this.hostileVisits++ % pages.length];
    using visitor = new Visitor({ ...visit, label: `${visit.label}, ${name}`, isExpected: () => true });
    this.#hostileOpen = true;
    await dice.pick([readHostile, driveHostile])(visitor, `${origin}/hostile/${name}`, HOSTILE_HOLD_MS);
    this.#hostileOpen = false;
    return true;
  }

  /** Cancels in the middle of an errand, or loses the connection. */
  async #dropOut(visit: Visit, dice: Dice): Promise<boolean> {
    using relay = dice.pick([true, false]) ? await startRelay(visit.address) : undefined;
    using visitor = new Visitor({ ...visit, address: relay?.address ?? visit.address });
    await Promise.race([this.#errand(visitor, dice), sleep(dice.below(1500))]);
    return true;
  }
}
