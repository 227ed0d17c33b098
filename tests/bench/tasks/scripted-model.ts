// Plays a task's steps, one a call, in a tool's own reply format, and measures what the tool sends.

import { type ChatRequest, promptChars } from "../scripted/chat-server.ts";
import type { ScriptedTask, Step } from "./tasks.ts";

export interface Dialect {
  /** The part of the request that shows the page as it is now. */
  page(request: ChatRequest): string;
  /** Finds the step's element in the request, and throws if it is not there. */
  act(step: Step, request: ChatRequest): object;
  finish(answer: string): object;
}

export class ScriptedModel {
  /** The size of each request since `expect`. */
  promptSizes: number[] = [];
  readonly #dialect: Dialect;
  #steps: Step[] = [];
  #outcome = /$^/;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  expect({ steps, outcome }: ScriptedTask): void {
    this.#steps = [...steps];
    this.#outcome = outcome;
    this.promptSizes = [];
  }

  reply(request: ChatRequest): object {
    this.promptSizes.push(promptChars(request));
    // Looking first is what lets a run that was replayed finish at once.
    const outcome = this.#outcome.exec(this.#dialect.page(request))?.[0];
    const step = this.#steps.shift();
    if (outcome || !step) return this.#dialect.finish(outcome ?? "the outcome is not on the page");
    try {
      return this.#dialect.act(step, request);
    } catch (error) {
      return this.#dialect.finish((error as Error).message);
    }
  }
}
