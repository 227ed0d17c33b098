// Two replicas, called by clients from outside: MCP over HTTP with each request at another, and bare HTTP/2.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect as dial } from "node:http2";
import { after, test } from "node:test";
import { eventually } from "./support/eventually.ts";
import { connect, sessionOf } from "./support/mcp.ts";
import { fromEnvironment } from "./support/programs.ts";
import { freeAddress, type Server, startServer } from "./support/server.ts";
import { startSite } from "./support/site.ts";

const KEY = "the-key-of-the-fleet-agent";

const running = new AsyncDisposableStack();
after(() => running.disposeAsync());
const site = running.use(
  await startSite({
    "/": "<form action=/ordered><input name=item aria-label=Item><button>Buy</button></form>",
    "/ordered": "<p>Thank you</p>",
  }),
);

const storeAddress = await freeAddress();
const valkey = spawn(fromEnvironment("VALKEY"), [
  "--bind",
  "127.0.0.1",
  "--port",
  `${storeAddress.split(":")[1]}`,
  "--save",
  "",
]);
const stopped = once(valkey, "exit");
running.defer(async () => {
  valkey.kill();
  await stopped;
});
let said = "";
valkey.stdout.on("data", (chunk) => {
  said += chunk;
});
await eventually(() => said.includes("Ready to accept connections"));

const config = {
  store: `redis://${storeAddress}`,
  agents: [{ name: "fleet", apiKeyEnv: "KEY", browser: { confirmActions: ["submit"] } }],
};
const env = { KEY, BROWSERD_SECRET_KEY: randomBytes(32).toString("base64") };
const replicas: Server[] = [running.use(await startServer(config, env)), running.use(await startServer(config, env))];

let requests = 0;
const inTurn: typeof fetch = (_, init) => fetch(`${replicas[requests++ % replicas.length]?.origin}/mcp`, init);

test("a client of 2025 keeps its session", async () => {
  await using host = await connect("2025", { url: "http://balancer.test/mcp", key: KEY, fetch: inTurn });
  await host.call("browser_navigate", { url: site.origin });
  for (const text of ["pears", "plums"]) {
    assert.match(
      (await host.call("browser_fill", { selector: "input", text })).text,
      new RegExp(`^\\+.*: ${text}$`, "m"),
    );
  }
});

test("a client of 2026 keeps its session, and its user's answer may reach another replica", async () => {
  const user = () => ({ action: "accept", content: { approve: true } }) as const;
  await using host = await connect("2026", { url: "http://balancer.test/mcp", key: KEY, fetch: inTurn, user });
  const session = sessionOf(await host.call("browser_navigate", { url: site.origin }));
  await host.call("browser_fill", { ...session, selector: "input", text: "figs" });
  assert.match((await host.call("browser_click", { ...session, selector: "button" })).text, /Thank you/);
  assert.ok(site.visits.includes("/ordered?item=figs"));
});

test("a header that gRPC would not send does not end the replica that has to pass it on", async () => {
  for (const { address } of replicas) {
    const connection = dial(`http://${address}`);
    // Asks every replica, with an empty message.
    const call = connection.request({
      ":method": "POST",
      ":path": "/browserd.v1.Management/ListSessions",
      "content-type": "application/grpc",
      te: "trailers",
      authorization: `Bearer ${KEY}`,
      traceparent: "caf\xe9",
    });
    const [trailers] = await once(call.end(Buffer.alloc(5)).resume(), "trailers", {
      signal: AbortSignal.timeout(20_000),
    });
    connection.close();
    assert.equal(trailers["grpc-status"], "0");
  }
});
