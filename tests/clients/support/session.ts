import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { ask, type Reply } from "./rpc.ts";
import type { Server } from "./server.ts";

export type Send = (command: object) => Promise<Reply>;

/** Sends commands to one new session key. `envelope` goes with each. */
export function sessionOn({ address }: Server, envelope: object = {}): Send {
  const sessionKey = randomUUID();
  return (command) => ask(address, "Browser/Command", { sessionKey, ...envelope, ...command });
}

/** The fakes' keys and connect URLs all start with "planted". */
export function assertNothingPlanted(server: Server, ...replies: Reply[]): void {
  assert.doesNotMatch(server.output() + JSON.stringify(replies), /planted/);
}
