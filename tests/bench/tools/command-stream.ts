// One Command stream and its own session, used one command at a time.

import type { Client, ClientDuplexStream } from "@grpc/grpc-js";
import { methodNamed } from "./service.ts";

/** The most that the server allows, so that nothing is cut. */
export const MAX_SNAPSHOT_CHARS = 1_000_000;

type Reply = { code?: string; reason?: string; error?: string; more?: boolean } & Record<string, unknown>;

export class CommandStream implements AsyncDisposable {
  readonly #call: ClientDuplexStream<object, object>;
  readonly #replies: AsyncIterator<Reply>;
  readonly #sessionKey: string | undefined;

  /** With a key, the session is one that other calls can name too. */
  constructor(client: Client, sessionKey?: string) {
    this.#sessionKey = sessionKey;
    const { path, requestSerialize, responseDeserialize } = methodNamed("Command");
    this.#call = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
    this.#replies = this.#call[Symbol.asyncIterator]();
  }

  /** Returns the command's result, and throws if it failed. */
  async send<Result = unknown>(command: string, args: object = {}, timeoutMs?: number): Promise<Result> {
    const [result] = await this.sendForChunks<Result>(command, args, timeoutMs);
    return result as Result;
  }

  /** For a command whose result may span several messages. */
  async sendForChunks<Chunk>(command: string, args: object, timeoutMs?: number): Promise<Chunk[]> {
    this.#call.write({ [command]: args, timeoutMs, sessionKey: this.#sessionKey });
    const chunks: Chunk[] = [];
    for (;;) {
      const next = await this.#replies.next();
      if (next.done) throw new Error(`the stream ended during ${command}`);
      const { code, reason, error, more, [command]: chunk } = next.value;
      if (code) throw new Error(`${command} failed with ${reason ?? code}: ${error}`);
      chunks.push(chunk as Chunk);
      if (!more) return chunks;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.send("close");
    this.#call.end();
    await this.#replies.next();
  }
}
