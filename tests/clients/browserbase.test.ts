// The engine `browserbase`, against a fake of the service that hands out a real Chromium.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startChromium } from "./support/chromium.ts";
import { eventually } from "./support/eventually.ts";
import { type FakeBrowserbase, startBrowserbase } from "./support/fake-browserbase.ts";
import { ask } from "./support/rpc.ts";
import { type Server, startServer } from "./support/server.ts";
import { assertNothingPlanted, sessionOn } from "./support/session.ts";
import { startSite } from "./support/site.ts";

const chromium = await startChromium();
after(() => chromium[Symbol.asyncDispose]());

function serve(fake: FakeBrowserbase, browser: object = {}, config: object = {}): Promise<Server> {
  return startServer(
    { browser: { engine: "browserbase", ...browser }, pool: { warmSessions: 0 }, ...config },
    fake.env,
  );
}

test("a session works there, with the service's extras off", async () => {
  using fake = await startBrowserbase(chromium);
  using site = await startSite({
    "/": "<a href=/file>Tides</a><script>document.cookie = 'a=1'</script>",
    "/file": (_, response) => void response.setHeader("content-type", "text/csv").end("noon,4.2"),
  });
  await using server = await serve(fake, { proxyCountry: "de" });
  const send = sessionOn(server);
  assert.equal((await send({ navigate: { url: site.origin } })).engine, "ENGINE_BROWSERBASE");
  assert.equal(String((await send({ download: { selector: "a" } })).download.data), "noon,4.2");
  assert.equal((await send({ cookies: {} })).cookies.cookies.length, 1);
  assert.equal((await send({ windowNew: {} })).windowNew.total, 2);
  assert.equal((await send({ cookies: {} })).cookies.cookies, undefined);
  assert.equal(fake.sessions.length, 1);
  assert.partialDeepStrictEqual(fake.sessions[0]?.order, {
    keepAlive: false,
    browserSettings: { solveCaptchas: false, recordSession: false, logSession: false },
    proxies: [{ type: "browserbase", geolocation: { country: "DE" } }],
  });
  assertNothingPlanted(server);
});

test("the browser is given back however its session ends", async () => {
  using fake = await startBrowserbase(chromium);
  using site = await startSite({ "/": "Here", "/cut": () => fake.gateway.cut() });
  await using server = await serve(fake, {}, { browserbase: { recordSession: true, projectId: "p1" } });
  const endings: Record<string, () => Promise<unknown>> = {
    read: () => ask(server.address, "Browser/Read", { url: site.origin }),
    failedRead: () => assert.rejects(ask(server.address, "Browser/Read", { url: `${site.origin}/none` })),
    endOfStream: () => ask(server.address, "Browser/Command", { sessionOpen: {} }),
    idle: () => sessionOn(server)({ sessionOpen: { idleTimeoutSeconds: 1 } }),
    async cut() {
      assert.equal((await sessionOn(server)({ navigate: { url: `${site.origin}/cut` } })).code, "session_lost");
    },
    async closeWhileTheServiceFails() {
      const send = sessionOn(server);
      await send({ sessionOpen: {} });
      fake.spoil({ on: /sessions\/./, status: 503, times: 2 });
      await send({ close: {} });
    },
    async callerLeavesWhileItIsMade() {
      const { promise: until, resolve } = Promise.withResolvers<void>();
      fake.spoil({ on: /sessions$/, until });
      assert.equal((await sessionOn(server)({ sessionOpen: {}, timeoutMs: 300 })).code, "unreachable");
      resolve();
    },
    async shutdown() {
      await sessionOn(server)({ sessionOpen: {} });
      await server[Symbol.asyncDispose]();
      assert.equal(fake.running(), 0);
    },
  };
  for (const [index, end] of Object.values(endings).entries()) {
    await end();
    await eventually(() => fake.sessions.length === index + 1 && fake.running() + fake.gateway.open() === 0);
  }
  assert.partialDeepStrictEqual(fake.sessions[0]?.order, { projectId: "p1", browserSettings: { recordSession: true } });
  assertNothingPlanted(server);
});

test("the service's refusals get their codes, and only a rate limit is asked again", async () => {
  using fake = await startBrowserbase(chromium, { maxSessions: 1 });
  await using server = await serve(fake);
  for (const [fault, expected] of [
    [{ status: 401 }, { code: "engine_unavailable", reason: "bad_key" }],
    [{ status: 402 }, { code: "engine_unavailable", reason: "no_credit" }],
    [{ status: 500 }, { code: "unreachable", reason: "service_error" }],
    [{ hangUp: true }, { code: "unreachable", reason: "broken" }],
  ] as const) {
    fake.spoil({ on: /sessions$/, ...fault });
    const reply = await sessionOn(server)({ sessionOpen: {} });
    assert.partialDeepStrictEqual(reply, expected);
    assertNothingPlanted(server, reply);
  }
  assert.equal(fake.requests.length, 4);

  fake.spoil({ on: /sessions$/, status: 429, times: 2 });
  const send = sessionOn(server);
  assert.ok((await send({ sessionOpen: {} })).sessionOpen.launched);
  assert.equal((await sessionOn(server)({ sessionOpen: {} })).code, "session_cap");

  await send({ close: {} });
  await eventually(() => fake.running() === 0);
  fake.gateway[Symbol.dispose]();
  const unreachable = await send({ sessionOpen: {} });
  assert.equal(unreachable.code, "unreachable");
  await eventually(() => fake.sessions.length === 2 && fake.running() === 0);
  assertNothingPlanted(server, unreachable);
});

test("a missing key is reported at start", async () => {
  const env = { BROWSERBASE_API_KEY: "", BROWSER_USE_API_KEY: "" };
  await assert.rejects(
    startServer({ browsers: [{ name: "paid", engine: "browserbase" }] }, env),
    /BROWSERBASE_API_KEY/,
  );
  await assert.rejects(startServer({ browserUse: { apiKeyEnv: "OUR_KEY" } }, env), /OUR_KEY/);
});
