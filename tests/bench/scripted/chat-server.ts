// A local server in the format of OpenAI's Chat Completions, whose replies come from a function of the request.

import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const CHARS_PER_TOKEN = 4;

export interface ChatRequest {
  model: string;
  messages: { role: string; content: string | { type: string; text?: string }[] }[];
  response_format?: object;
  tools?: object[];
}

export interface ChatServer extends AsyncDisposable {
  baseUrl: string;
  /** A browserd configuration whose default model is this server, at no cost. */
  configFile: string;
}

export function messageTexts({ messages }: ChatRequest): string[] {
  return messages.map(({ content }) =>
    typeof content === "string" ? content : content.map((part) => part.text ?? "").join(""),
  );
}

/** All message text, and the response schema and tool definitions as compact JSON. */
export function promptChars(request: ChatRequest): number {
  const definitions = [request.response_format, request.tools].map((part) => (part ? JSON.stringify(part) : ""));
  return [...messageTexts(request), ...definitions].join("").length;
}

function completion(request: ChatRequest, content: string): object {
  const input = Math.ceil(promptChars(request) / CHARS_PER_TOKEN);
  const output = Math.ceil(content.length / CHARS_PER_TOKEN);
  return {
    id: "chatcmpl-scripted",
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model: request.model,
    choices: [{ index: 0, message: { role: "assistant", content, refusal: null }, finish_reason: "stop" }],
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  };
}

export async function startChatServer(reply: (request: ChatRequest) => object): Promise<ChatServer> {
  const server = createServer(async (incoming, response) => {
    response.setHeader("content-type", "application/json");
    try {
      const request = (await json(incoming)) as ChatRequest;
      response.end(JSON.stringify(completion(request, JSON.stringify(await reply(request)))));
    } catch (error) {
      response.statusCode = 400;
      response.end(JSON.stringify({ error: { type: "invalid_request_error", message: (error as Error).message } }));
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const folder = mkdtempSync(join(tmpdir(), "browserd-scripted-"));
  const configFile = join(folder, "config.json");
  const scripted = { baseUrl, vision: false, usdPerMillionInputTokens: 0, usdPerMillionOutputTokens: 0 };
  writeFileSync(configFile, JSON.stringify({ defaultModel: "scripted", models: { scripted } }));
  return {
    baseUrl,
    configFile,
    async [Symbol.asyncDispose](): Promise<void> {
      rmSync(folder, { recursive: true });
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
