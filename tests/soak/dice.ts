import { hash } from "node:crypto";

/** Choices that the same seed repeats. */
export class Dice {
  readonly #seed: string;
  #rolls = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  below(limit: number): number {
    return hash("sha1", `${this.#seed} ${this.#rolls++}`, "buffer").readUInt32BE() % limit;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }
}
