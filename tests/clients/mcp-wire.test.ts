// What MCP's transports do with messages that the SDKs would not send.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { fromEnvironment, run } from "./support/programs.ts";
import type { Reply } from "./support/rpc.ts";
import { startServer } from "./support/server.ts";
import { startSite } from "./support/site.ts";

const KEY = "the-key-of-the-wire-agent";
const VERSION = "2026-07-28";
const envelope = (version = VERSION): object => ({
  "io.modelcontextprotocol/protocolVersion": version,
  "io.modelcontextprotocol/clientCapabilities": {},
});
const request = (id: number, method: string, params: object = {}): object => ({ jsonrpc: "2.0", id, method, params });

const running = new AsyncDisposableStack();
after(() => running.disposeAsync());
const site = running.use(await startSite({ "/": "<input aria-label=Town>", "/hang": () => {} }));
const server = running.use(await startServer({ agents: [{ name: "a", apiKeyEnv: "KEY", browser: true }] }, { KEY }));

async function pipe(lines: (object | string)[]): Promise<Reply[]> {
  const input = lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\r\n");
  const env = { BROWSERD_SERVER: server.address, BROWSERD_API_KEY: KEY };
  const { status, out, err } = await run(fromEnvironment("BROWSERD"), ["mcp"], { input, env });
  assert.deepEqual([status, err], [0, ""]);
  return out
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

function post(body: object | string, headers: Record<string, string> = {}, query = ""): Promise<Response> {
  return fetch(`${server.origin}/mcp${query}`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${KEY}`, ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
}

async function outcome(answering: Promise<Response>): Promise<[number, number | undefined]> {
  const response = await answering;
  return [response.status, ((await response.json()) as Reply).error?.code];
}

test("stdio answers each bad line with its error, and goes on", async () => {
  const replies = await pipe([
    "{",
    "",
    [request(1, "ping")],
    { jsonrpc: "2.0", id: 2, method: 7 },
    "[".repeat(100_000),
    request(3, "ping", { padding: "x".repeat(5_000_000) }),
    request(4, "resources/list"),
    request(5, "tools/list", { _meta: envelope("2099-01-01") }),
    request(6, "server/discover"),
    request(7, "ping", { _meta: envelope() }),
    { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 99 } },
    request(8, "ping"),
  ]);
  assert.deepEqual(
    replies.map(({ id, error, result }) => [id, error?.code ?? result]),
    [
      [null, -32700],
      [null, -32600],
      [2, -32600],
      [null, -32700],
      [3, -32600],
      [4, -32601],
      [5, -32022],
      [6, -32602],
      [7, -32601],
      [8, {}],
    ],
  );
});

test("initialize echoes a version that is known, and otherwise offers the newest", async () => {
  const replies = await pipe(
    ["2024-11-05", "1999-01-01"].map((protocolVersion, id) => request(id, "initialize", { protocolVersion })),
  );
  assert.deepEqual(
    replies.map(({ result }) => result.protocolVersion),
    ["2024-11-05", "2025-11-25"],
  );
});

test("calls that are piped in run in order, and a cancelled one is not answered", async () => {
  const call = (id: number, name: string, input: object): object =>
    request(id, "tools/call", { name, arguments: input });
  const replies = await pipe([
    call(1, "browser_read", { url: `${site.origin}/hang` }),
    call(2, "browser_navigate", { url: site.origin }),
    call(3, "browser_fill", { selector: "input", text: "Oslo" }),
    call(4, "browser_fill", { selector: "input", text: 4 }),
    call(5, "browser_snapshot", {}),
    { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } },
  ]);
  const results = new Map(replies.map(({ id, result }) => [id, result]));
  assert.deepEqual([...results.keys()].toSorted(), [2, 3, 4, 5]);
  assert.match(results.get(4).content[0].text, /invalid_argument[\s\S]*text must be a string/);
  assert.match(results.get(5).content[0].text, /textbox "Town".*: Oslo/);
});

test("HTTP needs the key, from a page of no other origin", async () => {
  const hello = request(1, "initialize");
  for (const authorization of ["", "Bearer wrong"]) {
    const refused = await post(hello, { authorization });
    assert.deepEqual([refused.status, refused.headers.get("www-authenticate")], [401, "Bearer"]);
  }
  assert.equal((await post(hello, { authorization: "Bearer é" })).status, 400);
  assert.equal((await post(hello, { origin: "http://other.test" })).status, 403);
  assert.equal((await post(hello, { "content-type": "text/plain" })).status, 415);
  assert.equal((await post(hello, {}, "?usr=zoe")).status, 400);
  assert.equal((await fetch(`${server.origin}/mcp`, { headers: { authorization: `Bearer ${KEY}` } })).status, 405);
});

test("HTTP of 2025 needs a session id, which any replica can serve", async () => {
  await using other = await startServer({ agents: [{ name: "a", apiKeyEnv: "KEY", browser: true }] }, { KEY });
  const headers = { "content-type": "application/json", authorization: `Bearer ${KEY}` };
  const opened = await fetch(`${other.origin}/mcp`, {
    method: "POST",
    headers,
    body: JSON.stringify(request(1, "initialize")),
  });
  const session = { "mcp-session-id": opened.headers.get("mcp-session-id") ?? "" };
  const ping = request(2, "ping");
  assert.deepEqual(await outcome(post(ping, session)), [200, undefined]);
  assert.equal((await post({ jsonrpc: "2.0", method: "notifications/initialized" }, session)).status, 202);
  assert.equal((await post(ping)).status, 400);
  assert.equal((await post(ping, { "mcp-session-id": "made-up" })).status, 404);
  assert.deepEqual(await outcome(post(ping, { ...session, "mcp-protocol-version": "1999-01-01" })), [400, -32022]);
  assert.deepEqual(await outcome(post("{", session)), [400, -32700]);
});

test("HTTP of 2026 needs headers that match the body", async () => {
  const send = (method: string, headers: Record<string, string> = {}, _meta = envelope()): ReturnType<typeof outcome> =>
    outcome(
      post(request(1, method, { _meta, name: "browser_back" }), {
        "mcp-protocol-version": VERSION,
        "mcp-method": method,
        ...headers,
      }),
    );
  assert.deepEqual(await send("server/discover"), [200, undefined]);
  assert.deepEqual(await send("tools/call", { "mcp-name": "browser_back" }), [200, undefined]);
  assert.deepEqual(await send("tools/call", { "mcp-name": "browser_read" }), [400, -32020]);
  assert.deepEqual(await send("tools/list", { "mcp-method": "tools/call" }), [400, -32020]);
  assert.deepEqual(await send("tools/list", {}, {}), [400, -32602]);
  assert.deepEqual(
    await send("tools/list", { "mcp-protocol-version": "2099-01-01" }, envelope("2099-01-01")),
    [400, -32022],
  );
  assert.deepEqual(await send("ping"), [404, -32601]);
});
