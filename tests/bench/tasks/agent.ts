// What the tasks suite needs from a tool that carries out tasks.

import type { ScriptedTask } from "./tasks.ts";

export interface TaskRun {
  answer: string;
  milliseconds: number;
  /** In characters, one for each model call. */
  promptSizes: number[];
}

export interface Agent extends AsyncDisposable {
  name: string;
  version?: string;
  run(task: ScriptedTask): Promise<TaskRun>;
}
