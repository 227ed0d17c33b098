// What is done with each large input.

import { digestOf, digestOfGenerated } from "../commands/files.ts";
import { timed } from "../rounds.ts";
import { FIRST_WORDS, type GeneratedKind, generatedPage, LAST_WORDS } from "../sites/generated.ts";
import type { Page } from "../sites/pages.ts";
import type { Sites } from "../sites/sites.ts";
import type { TextCheck } from "../text-check.ts";
import type { Session } from "../tools/session.ts";
import type { Tool } from "../tools/tool.ts";

export type Job = "read" | "markdown" | "snapshot" | "download";

export interface Input {
  subject: string;
  kind: GeneratedKind;
  size: number;
  jobs: Job[];
}

export const INPUTS: readonly Input[] = [
  { subject: "50,000 elements", kind: "elements", size: 50_000, jobs: ["read", "markdown", "snapshot"] },
  { subject: "a 10 MB page", kind: "bytes", size: 10_000_000, jobs: ["read", "markdown", "snapshot"] },
  { subject: "50 frames", kind: "frames", size: 50, jobs: ["read", "snapshot"] },
  { subject: "50 MB", kind: "files", size: 50_000_000, jobs: ["download"] },
];

export function tenthOf(input: Input): Input {
  return { ...input, subject: `a tenth of ${input.subject}`, size: input.size / 10 };
}

export function pageOf({ kind, size }: Input): Page {
  return generatedPage(kind, size);
}

export interface Checks {
  texts: TextCheck;
  failures: Set<string>;
}

/** One tool's work on one input. A job that needs the page open opens it once, off the clock. */
export class Worker implements AsyncDisposable {
  readonly name: string;
  /** Of the last markdown or snapshot. */
  chars = 0;
  readonly #tool: Tool;
  readonly #input: Input;
  readonly #sites: Sites;
  readonly #checks: Checks;
  #session: Session | undefined;

  constructor(tool: Tool, input: Input, sites: Sites, checks: Checks) {
    this.name = tool.name;
    this.#tool = tool;
    this.#input = input;
    this.#sites = sites;
    this.#checks = checks;
  }

  /** Does the job, checks its result and returns its milliseconds. */
  async time(job: Job): Promise<number> {
    const page = pageOf(this.#input);
    if (job === "read") {
      const { ms, result } = await timed(() => this.#tool.read(this.#sites.onNewSite(page.path), page));
      await result.release();
      this.#checks.texts.compare(this.name, page.path, result);
      return ms;
    }
    const session = await this.#opened(page);
    if (job === "download") {
      const { ms, result } = await timed(() => session.download("#download"));
      this.#expect(digestOf(result()) === digestOfGenerated(this.#input.size), job);
      return ms;
    }
    const { ms, result = "" } = await timed(async () => await session[job]?.());
    this.chars = result.length;
    const isLongEnough = this.#input.kind !== "bytes" || result.length > 0.95 * this.#input.size;
    this.#expect(result.includes(FIRST_WORDS) && result.includes(LAST_WORDS) && isLongEnough, job);
    return ms;
  }

  async #opened(page: Page): Promise<Session> {
    if (!this.#session) {
      this.#session = await this.#tool.openSession();
      await this.#session.navigate(this.#sites.onNewSite(page.path), page);
    }
    return this.#session;
  }

  #expect(isWhole: boolean, job: Job): void {
    if (!isWhole) this.#checks.failures.add(`${this.name}'s ${job} of ${this.#input.subject} is not whole`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#session?.[Symbol.asyncDispose]();
  }
}
