import { setTimeout as sleep } from "node:timers/promises";

/** Asks until the answer is truthy. The limit only bounds a failing test. */
export async function eventually<T>(ask: () => T | Promise<T>, limitMs = 30_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline) throw new Error(`this never held: ${ask}`);
    await sleep(10);
  }
}
