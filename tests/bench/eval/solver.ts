// Stands in for a model. It is a pure function of one request, so what it solves shows that the prompt was enough.

import type { ChatRequest } from "../scripted/chat-server.ts";
import { parseTurn, type Turn } from "../scripted/turn.ts";
import { EPISODE_OVER } from "./episode.ts";
import type { Action } from "./solver-moves.ts";
import { RULES } from "./solver-rules.ts";

function decide(turn: Turn): Action[] {
  if (turn.rows.some((row) => row.name.includes(EPISODE_OVER))) return [{ finish: { answer: "Done." } }];
  for (const [wording, solve] of RULES) {
    const match = wording.exec(turn.task);
    if (match) return solve(turn, ...match.slice(1));
  }
  throw new Error("no rule fits this task");
}

export function scriptedReply(request: ChatRequest): object {
  try {
    return { intent: "follow the rule", notes: null, actions: decide(parseTurn(request)) };
  } catch (error) {
    return { intent: "give up", notes: null, actions: [{ give_up: { reason: (error as Error).message } }] };
  }
}
