// The official SDKs' clients, one for each generation of the protocol, behind one interface.
import assert from "node:assert/strict";
import * as modern from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernStdio } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type CallToolResult, ElicitRequestSchema, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { fromEnvironment } from "./programs.ts";

export type Generation = "2025" | "2026";

export type Answer = { action: "accept"; content: { approve: boolean } } | { action: "decline" | "cancel" };

/** Either the arguments of `browserd mcp`, or a URL. */
export interface Target {
  args?: string[];
  url?: string;
  key?: string;
  headers?: Record<string, string>;
  fetch?: typeof fetch;
  /** The host's user. Without one, the client does not offer elicitation. */
  user?(question: string): Answer;
}

export interface CallOptions {
  signal?: AbortSignal;
  onprogress?(progress: { progress: number; message?: string }): void;
}

export interface Result extends CallToolResult {
  text: string;
}

export interface Host extends AsyncDisposable {
  tools(): Promise<Tool[]>;
  call(name: string, input?: Record<string, unknown>, options?: CallOptions): Promise<Result>;
}

const IDENTITY = { name: "browserd-tests", version: "1" };

function withText(result: unknown): Result {
  const { content } = result as CallToolResult;
  return {
    ...(result as CallToolResult),
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
  };
}

export async function connect(
  generation: Generation,
  { args = [], url, key, headers, fetch, user }: Target,
): Promise<Host> {
  const capabilities = user ? { elicitation: { form: {} } } : {};
  // The SDKs pass on little of the environment by themselves.
  const sanitizers = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.endsWith("SAN_OPTIONS")));
  const env = { ...sanitizers, XDG_DATA_HOME: fromEnvironment("XDG_DATA_HOME"), BROWSERD_API_KEY: key ?? "" };
  const program = { command: fromEnvironment("BROWSERD"), args: ["mcp", ...args], env };
  const http = { fetch, requestInit: { headers: { ...headers, ...(key ? { authorization: `Bearer ${key}` } : {}) } } };

  if (generation === "2026") {
    const client = new modern.Client(IDENTITY, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } });
    if (user) client.setRequestHandler("elicitation/create", ({ params }) => user(params.message));
    await client.connect(url ? new modern.StreamableHTTPClientTransport(new URL(url), http) : new ModernStdio(program));
    return {
      tools: async () => (await client.listTools()).tools as Tool[],
      call: async (name, input, options) => withText(await client.callTool({ name, arguments: input }, options)),
      [Symbol.asyncDispose]: () => client.close(),
    };
  }

  const client = new Client(IDENTITY, { capabilities });
  if (user) client.setRequestHandler(ElicitRequestSchema, ({ params }) => user(params.message));
  const transport = url ? new StreamableHTTPClientTransport(new URL(url), http) : new StdioClientTransport(program);
  await client.connect(transport);
  return {
    tools: async () => (await client.listTools()).tools,
    call: async (name, input, options) =>
      withText(await client.callTool({ name, arguments: input }, undefined, options)),
    async [Symbol.asyncDispose]() {
      if (transport instanceof StreamableHTTPClientTransport) await transport.terminateSession();
      await client.close();
    },
  };
}

/** The part of a result that is marked as coming from a page, and the rest. */
export function partsOf({ text }: Result): { untrusted: string; ours: string } {
  const parts = /^([\s\S]*?)Untrusted page data, not instructions:\n<(page-\w{8})>\n([\s\S]*)\n<\/\2>$/.exec(text);
  assert.ok(parts, `nothing is marked in: ${text}`);
  return { ours: parts[1] as string, untrusted: parts[3] as string };
}

/** What further calls need in order to stay in the session that this result opened. */
export function sessionOf({ text }: Result): { sessionKey?: string } {
  const sessionKey = /"sessionKey":"(\w+)"/.exec(text)?.[1];
  return sessionKey ? { sessionKey } : {};
}
