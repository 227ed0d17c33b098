// A model whose replies come from a function of what it is shown, behind OpenAI's wire format.
import { readFileSync } from "node:fs";
import { startChatServer } from "../../bench/scripted/chat-server.ts";
import { parseTurn, type Turn } from "../../bench/scripted/turn.ts";

export type { Turn };

export interface Model extends AsyncDisposable {
  /** The part of a server's configuration that makes this its model. */
  config: object;
}

/** `act` gives a turn's actions, such as [{ click: { selector: refOf(turn, "Next") } }]. */
export async function startModel(act: (turn: Turn) => object[] | Promise<object[]>): Promise<Model> {
  const server = await startChatServer(async (request) => ({
    intent: "next",
    notes: null,
    actions: await act(parseTurn(request)),
  }));
  return {
    config: JSON.parse(readFileSync(server.configFile, "utf8")),
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}

export function refOf({ rows }: Turn, name: string): string {
  const ref = rows.find((row) => row.ref && row.name === name)?.ref;
  if (!ref) throw new Error(`"${name}" is not on the page`);
  return ref;
}
