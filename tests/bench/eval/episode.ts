// One MiniWoB++ episode: set up and scored over the Command stream, and played by Execute.

import { randomUUID } from "node:crypto";
import type { Browserd } from "../tools/browserd.ts";
import type { CommandStream } from "../tools/command-stream.ts";
import type { ExecuteRequest, ExecuteResponse } from "../tools/execute.ts";

export const EPISODE_OVER = "The episode is over.";

export interface Episode {
  task: string;
  /** The page's own reward, without its discount for time. 0 if the episode never ended. */
  reward: number;
  run: ExecuteResponse;
}

// The START button is replaced, because pressing it would begin another episode and wipe the reward.
const startScript = (seed: number): string => `(async () => {
  Math.seedrandom(${seed});
  core.EPISODE_MAX_TIME = 3600000;
  core.startEpisodeReal();
  core.clearTimer();
  for (const id of ["reward-display", "click-canvas"]) document.getElementById(id).style.display = "none";
  core.cover_div.onclick = null;
  core.cover_div.style.cursor = "default";
  core.cover_div.textContent = ${JSON.stringify(EPISODE_OVER)};
  while (!WOB_TASK_READY) await new Promise((resolve) => setTimeout(resolve, 20));
  const said = core.getUtterance();
  return said.utterance ?? said;
})()`;

// A run may have left the page.
const REWARD_SCRIPT = "String(globalThis.WOB_RAW_REWARD_GLOBAL ?? 0)";

async function evaluate(stream: CommandStream, script: string): Promise<string> {
  return (await stream.send<{ result: { stringValue: string } }>("evaluate", { script })).result.stringValue;
}

export async function playEpisode(
  browserd: Browserd,
  url: string,
  seed: number,
  settings: Omit<ExecuteRequest, "task">,
): Promise<Episode> {
  const sessionKey = randomUUID();
  await using stream = browserd.openCommandStream(sessionKey);
  await stream.send("navigate", { url });
  const task = await evaluate(stream, startScript(seed));
  const run = await browserd.execute({ ...settings, task, sessionKey, noReplay: true });
  const sessionIsOpen = Boolean(run.sessionKey);
  return { task, run, reward: sessionIsOpen ? Number(await evaluate(stream, REWARD_SCRIPT)) : 0 };
}
