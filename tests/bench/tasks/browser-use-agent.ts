// browser-use in a Python process of its own, with the scripted model.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type ChatRequest, messageTexts, startChatServer } from "../scripted/chat-server.ts";
import type { Agent, TaskRun } from "./agent.ts";
import { type Dialect, ScriptedModel } from "./scripted-model.ts";
import type { ScriptedTask } from "./tasks.ts";

const QUIET_AND_OFFLINE = {
  ANONYMIZED_TELEMETRY: "false",
  BROWSER_USE_CLOUD_SYNC: "false",
  BROWSER_USE_VERSION_CHECK: "false",
  BROWSER_USE_LOGGING_LEVEL: "result",
};

const replyWith = (action: object): object => ({
  evaluation_previous_goal: "",
  memory: "",
  next_goal: "next step",
  action: [action],
});

const page = (request: ChatRequest): string =>
  /<browser_state>([\s\S]*)<\/browser_state>/.exec(messageTexts(request).slice(1).join("\n"))?.[1] ?? "";

/** An element is `[7]<tag attributes />`, with its text on the next line. */
function indexOf(label: string, request: ChatRequest): number {
  for (const [, index, attributes = "", text] of page(request).matchAll(/\[(\d+)\]<(.*)(?=\n\s*(.*))/g)) {
    if (attributes.includes(`=${label}`) || text === label) return Number(index);
  }
  throw new Error(`"${label}" is not on the page`);
}

const DIALECT: Dialect = {
  page,
  act(step, request) {
    if (step.action === "press") return replyWith({ send_keys: { keys: step.key } });
    const index = indexOf(step.label, request);
    if (step.action === "click") return replyWith({ click: { index } });
    return replyWith({ [step.action === "fill" ? "input" : "select_dropdown"]: { index, text: step.text } });
  },
  finish: (text) => replyWith({ done: { text, success: true } }),
};

/** Flash mode is browser-use's own setting for a shorter prompt. */
export async function startBrowserUse(python: string, chromium: string, mode: "default" | "flash"): Promise<Agent> {
  await using starting = new AsyncDisposableStack();
  const model = new ScriptedModel(DIALECT);
  const server = starting.use(await startChatServer((request) => model.reply(request)));
  const home = starting.use(mkdtempDisposableSync(join(tmpdir(), "browser-use-"))).path;
  const runner = spawn(python, [join(import.meta.dirname, "browser_use_runner.py"), chromium, server.baseUrl, mode], {
    stdio: ["pipe", "pipe", "inherit"],
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, ...QUIET_AND_OFFLINE },
  });
  const exited = once(runner, "exit");
  starting.defer(async () => {
    runner.stdin.end();
    await exited;
  });
  const lines = createInterface(runner.stdout)[Symbol.asyncIterator]();
  const receive = async <Message>(): Promise<Message> => {
    const { done, value } = await lines.next();
    if (done) throw new Error("browser-use stopped");
    return JSON.parse(value);
  };
  const { version } = await receive<{ version: string }>();

  const running = starting.move();
  return {
    name: mode === "flash" ? "browser-use, flash mode" : "browser-use",
    version,
    async run(task: ScriptedTask): Promise<TaskRun> {
      model.expect(task);
      runner.stdin.write(`${JSON.stringify({ task: task.words, url: task.url })}\n`);
      return { ...(await receive<Omit<TaskRun, "promptSizes">>()), promptSizes: model.promptSizes };
    },
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
