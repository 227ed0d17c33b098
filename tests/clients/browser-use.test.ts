// The engine `browser-use`, against a fake of the service.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { status } from "@grpc/grpc-js";
import { startChromium } from "./support/chromium.ts";
import { eventually } from "./support/eventually.ts";
import { type FakeBrowserUse, startBrowserUse } from "./support/fake-browser-use.ts";
import { fromEnvironment, run } from "./support/programs.ts";
import { ask, type Reply, stream } from "./support/rpc.ts";
import { type Server, startServer } from "./support/server.ts";
import { assertNothingPlanted, sessionOn } from "./support/session.ts";

const chromium = await startChromium();
after(() => chromium[Symbol.asyncDispose]());

const PAGE = "https://tides.example/";

function serve(fake: FakeBrowserUse): Promise<Server> {
  const browsers = [
    { name: "hosted", proxyCountry: "GB" },
    { name: "careful", confirmActions: ["submit"] },
    { name: "listed", allowedDomains: ["tides.example"] },
  ].map((settings) => ({ ...settings, engine: "browser-use" }));
  return startServer({ browsers, pool: { warmSessions: 0 } }, fake.env);
}

function execute(server: Server, request: object = {}): Promise<Reply> {
  return ask(server.address, "Browser/Execute", { task: "When is high tide?", ...request });
}

test("a task runs there, and an answer that misses the schema gets one chance to be mended", async () => {
  using fake = await startBrowserUse(chromium);
  await using server = await serve(fake);
  const schema = JSON.stringify({ type: "object", properties: { hour: { type: "integer" } }, required: ["hour"] });
  const flags = [
    "--server",
    server.address,
    "--json",
    "--start-url",
    PAGE,
    "--allow-any-domain",
    "--schema",
    "/dev/stdin",
  ];
  const runTask = async (): Promise<Reply> =>
    JSON.parse(
      (
        await run("sh", ["-c", 'cat | "$@"', "sh", fromEnvironment("BROWSERD"), "run", "When?", ...flags], {
          input: schema,
        })
      ).out,
    );

  fake.outcomes.push({ result: "At noon" }, { result: '```json\n{"hour": 12}\n```' });
  assert.partialDeepStrictEqual(await runTask(), {
    status: "completed",
    output: { hour: 12 },
    engine: "browser-use",
    steps: 0,
    costUsd: 0.25,
    liveUrl: fake.browsers[0]?.view.liveUrl,
  });
  const [first, second] = fake.runs;
  assert.partialDeepStrictEqual(first?.order, { maxCostUsd: 1, browserSettings: { proxyCountryCode: "uk" } });
  assert.match(first?.order.task, /When\?.*tides\.example.*"hour"/s);
  assert.partialDeepStrictEqual(second?.order, { maxCostUsd: 0.875, sessionId: first?.view.sessionId });

  fake.outcomes.push({ result: "At noon" }, { result: '{"hour": "noon"}' });
  const mismatch = { stopReason: "schema_mismatch", code: "BROWSER_OUTPUT_SCHEMA_MISMATCH", output: { hour: "noon" } };
  assert.partialDeepStrictEqual(await runTask(), mismatch);
  await eventually(() => fake.running() === 0);
});

test("what cannot be enforced there is refused before the service hears of it", async () => {
  using fake = await startBrowserUse(chromium);
  await using server = await serve(fake);
  for (const [request, code] of [
    [{ browser: "careful" }, "BROWSER_USE_CONFIRM_UNSUPPORTED"],
    [{ browser: "listed" }, "unsupported"],
    [{ allowedDomains: ["tides.example"] }, "unsupported"],
    [{ startUrl: PAGE }, "unsupported"],
    [{ variables: { pin: "4711" } }, "unsupported"],
    [{ sessionKey: "s" }, "unsupported"],
    [{ startUrl: "http://intranet/", allowAnyDomain: true }, "blocked_private_host"],
  ] as const) {
    assert.partialDeepStrictEqual(
      await execute(server, request),
      { code, engine: "ENGINE_NONE" },
      JSON.stringify(request),
    );
  }
  await assert.rejects(ask(server.address, "Browser/Read", { url: PAGE }), { code: status.UNIMPLEMENTED });
  const send = sessionOn(server);
  for (const command of [{ navigate: { url: PAGE } }, { snapshot: {} }, { health: {} }]) {
    const reply = await send(command);
    assert.equal(reply.code, "BROWSER_STEPWISE_UNSUPPORTED");
    assert.match(reply.error, /^BROWSER_STEPWISE_UNSUPPORTED/);
  }
  assert.ok((await send({ close: {} })).close.closed);
  assert.deepEqual(fake.requests, []);
});

test("a task and its browser are stopped however the run ends", async () => {
  using fake = await startBrowserUse(chromium);
  await using server = await serve(fake);
  const expect = async (request: object, expected: object): Promise<void> => {
    const reply = await execute(server, request);
    assert.partialDeepStrictEqual(reply, expected);
    assertNothingPlanted(server, reply);
    await eventually(() => fake.running() === 0);
  };

  await expect({ timeoutMs: 1000 }, { stopReason: "STOP_REASON_TIMEOUT", code: "BROWSER_USE_TIMEOUT", costUsd: 0.125 });
  fake.outcomes.push({ status: "failed", error: "lost ws://browser/planted" });
  await expect({}, { status: "RUN_STATUS_FAILED", code: "BROWSER_USE_FAILED" });
  fake.outcomes.push({ status: "cancelled" });
  await expect({}, { stopReason: "STOP_REASON_CANCELLED", code: "BROWSER_USE_CANCELLED" });
  fake.outcomes.push({ status: "failed" });
  await expect({ maxCostUsd: 0.1 }, { stopReason: "STOP_REASON_COST_CAP" });
  fake.spoil({ on: /runs$/, status: 429, times: 4 });
  await expect({}, { code: "BROWSER_USE_RATE_LIMITED", engine: "ENGINE_NONE" });
  fake.spoil({ on: /runs$/, status: 402 });
  await expect({}, { code: "BROWSER_USE_REFUSED" });
  fake.spoil({ on: /status$/, status: 502, times: 4 });
  await expect({}, { code: "BROWSER_USE_UNREACHABLE", engine: "ENGINE_BROWSER_USE" });
  fake.outcomes.push({ result: "At noon" });
  fake.spoil({ on: /status$/, hangUp: true });
  await expect({}, { status: "RUN_STATUS_COMPLETED", answer: "At noon" });

  const unfinished = execute(server).catch(() => {});
  await eventually(() => fake.running() > 0);
  await server[Symbol.asyncDispose]();
  await unfinished;
  assert.equal(fake.running(), 0);
});

test("a task counts against the agent's daily spend, and gets a log row", async () => {
  using fake = await startBrowserUse(chromium);
  const key = "a-key-that-is-long-enough-for-an-agent";
  const agents = [{ name: "tides", apiKeyEnv: "KEY", maxUsdPerDay: 0.125, browser: { engine: "browser-use" } }];
  await using server = await startServer({ agents, pool: { warmSessions: 0 } }, { ...fake.env, KEY: key });
  fake.outcomes.push({ result: "At noon" });
  assert.equal((await ask(server.address, "Browser/Execute", { task: "When?" }, key)).answer, "At noon");
  assert.equal((await ask(server.address, "Browser/Execute", { task: "When?" }, key)).code, "spend_cap");
  assert.deepEqual(
    fake.runs.map(({ order }) => order.maxCostUsd),
    [0.125],
  );
  await eventually(() =>
    server.logged("command").some(({ engine, costUsd }) => engine === "browser-use" && costUsd === 0.125),
  );
});

test("a streamed run gives its live link at once, and leaving the stream cancels the task", async () => {
  using fake = await startBrowserUse(chromium);
  await using server = await serve(fake);
  for await (const { liveUrl } of stream(server.address, "Browser/StreamExecute", [
    { task: "Wait", timeoutMs: 20_000 },
  ])) {
    assert.equal(liveUrl, fake.browsers[0]?.view.liveUrl);
    break;
  }
  await eventually(() => fake.runs[0]?.view.status === "cancelled" && fake.running() === 0);
});
