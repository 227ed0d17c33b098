// Execute, with the scripted model.

import { startChatServer } from "../scripted/chat-server.ts";
import { parseTurn } from "../scripted/turn.ts";
import { startBrowserd } from "../tools/browserd.ts";
import { OUR_NAME, type Programs } from "../tools/tool.ts";
import type { Agent, TaskRun } from "./agent.ts";
import { type Dialect, ScriptedModel } from "./scripted-model.ts";
import type { ScriptedTask } from "./tasks.ts";

const replyWith = (action: object): object => ({ intent: "next step", notes: null, actions: [action] });

const DIALECT: Dialect = {
  page: (request) =>
    parseTurn(request)
      .rows.map((row) => row.name)
      .join("\n"),
  act(step, request) {
    if (step.action === "press") return replyWith({ press: { key: step.key } });
    const selector = parseTurn(request).rows.find((row) => row.ref && row.name === step.label)?.ref;
    if (!selector) throw new Error(`"${step.label}" is not on the page`);
    if (step.action === "click") return replyWith({ click: { selector } });
    return replyWith({ [step.action]: { selector, [step.action === "fill" ? "text" : "value"]: step.text } });
  },
  finish: (answer) => replyWith({ finish: { answer } }),
};

export interface BrowserdAgent extends Agent {
  /** Runs the task as one that browserd may already know. */
  repeat(task: ScriptedTask): Promise<TaskRun>;
}

export async function startBrowserdAgent(programs: Programs): Promise<BrowserdAgent> {
  await using starting = new AsyncDisposableStack();
  const model = new ScriptedModel(DIALECT);
  const server = starting.use(await startChatServer((request) => model.reply(request)));
  const browserd = starting.use(await startBrowserd(programs, { "--config": server.configFile }));
  const execute = async (task: ScriptedTask, user: string): Promise<TaskRun> => {
    model.expect(task);
    const start = performance.now();
    const { answer, error } = await browserd.execute({ task: task.words, startUrl: task.url, user });
    return { answer: answer ?? error ?? "", milliseconds: performance.now() - start, promptSizes: model.promptSizes };
  };
  let users = 0;
  const running = starting.move();
  return {
    name: OUR_NAME,
    // A new user has nothing to replay, yet pays for recording, which noReplay would skip.
    run: (task) => execute(task, `user-${users++}`),
    repeat: (task) => execute(task, "regular"),
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
