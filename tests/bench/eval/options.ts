// The command line of tools/eval, which both of its processes read.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { ExecuteRequest } from "../tools/execute.ts";
import type { Programs } from "../tools/tool.ts";
import { DEFAULT_TASK_TYPES } from "./task-types.ts";

export interface Options {
  programs: Programs;
  pages: string;
  config?: string;
  scripted: boolean;
  verbose: boolean;
  taskTypes: string[];
  episodes: number;
  settings: Omit<ExecuteRequest, "task">;
  /** Given to the isolated process: the Unix socket that leads to the model. */
  relay?: string;
}

function wholeNumber(flag: string, text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new Error(`--${flag} takes a whole number above 0`);
  return Number(text);
}

export function parseOptions(): Options {
  const { values } = parseArgs({
    options: {
      config: { type: "string" },
      model: { type: "string" },
      scripted: { type: "boolean", default: false },
      verbose: { type: "boolean", default: false },
      tasks: { type: "string" },
      episodes: { type: "string", default: "5" },
      "max-steps": { type: "string", default: "15" },
      "max-cost-usd": { type: "string", default: "0.25" },
      "timeout-ms": { type: "string", default: "300000" },
      browserd: { type: "string" },
      chromium: { type: "string" },
      pages: { type: "string" },
      relay: { type: "string" },
    },
  });
  const { browserd, chromium, pages, config, model, scripted, verbose, relay } = values;
  if (!browserd || !chromium || !pages) throw new Error("run this through tools/eval");
  if (scripted && (config || model)) throw new Error("--scripted takes neither --config nor --model");
  const taskTypes = values.tasks?.split(",") ?? DEFAULT_TASK_TYPES;
  const folder = join(pages, "miniwob");
  const unknown = taskTypes.find((name) => !existsSync(join(folder, `${name}.html`)));
  if (unknown !== undefined) throw new Error(`no task type is called "${unknown}"; they are the pages in ${folder}`);
  const maxCostUsd = Number(values["max-cost-usd"]);
  if (!(maxCostUsd > 0)) throw new Error("--max-cost-usd takes a number above 0");
  return {
    programs: { browserd, chromium },
    pages,
    config,
    scripted,
    verbose,
    taskTypes,
    relay,
    episodes: wholeNumber("episodes", values.episodes),
    settings: {
      model,
      maxCostUsd,
      maxSteps: wholeNumber("max-steps", values["max-steps"]),
      timeoutMs: wholeNumber("timeout-ms", values["timeout-ms"]),
    },
  };
}
