// Moving a session from the pool to Browser-Use when a page turns it away.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startChromium } from "./support/chromium.ts";
import { eventually } from "./support/eventually.ts";
import { startBrowserUse } from "./support/fake-browser-use.ts";
import { refOf, startModel } from "./support/model.ts";
import { ask } from "./support/rpc.ts";
import { startServer } from "./support/server.ts";
import { assertNothingPlanted, sessionOn } from "./support/session.ts";
import { startSite } from "./support/site.ts";

const CAPTCHA = "<div class=h-captcha></div>Hold on";

const stack = new AsyncDisposableStack();
after(() => stack.disposeAsync());
const fake = stack.use(await startBrowserUse(stack.use(await startChromium())));
const onTheService = (): boolean => fake.gateway.open() > 0;
const site = stack.use(
  await startSite({
    "/": "<input><a href=/wall>Tides</a>",
    "/wall": (_, response) => void response.end(onTheService() ? "<p>High tide</p><a href=/away>Away</a>" : CAPTCHA),
    "/empty": (_, response) => void response.end(onTheService() ? "High tide" : "<body></body>"),
    "/always": CAPTCHA,
    "/cut": (_, response) => void (onTheService() ? fake.gateway.cut() : response.end(CAPTCHA)),
    "/away": ({ socket }, response) =>
      void response.writeHead(302, { location: `http://localhost:${socket.localPort}/out` }).end(),
  }),
);
const model = stack.use(
  await startModel((turn) => [
    turn.steps.length === 0
      ? { click: { selector: refOf(turn, "Tides") } }
      : { finish: { answer: turn.rows[0]?.name } },
  ]),
);
const BARRED = {
  none: { fallback: "none" },
  own: { engine: "agent-browser" },
  pool: { engine: "cloud" },
  listed: { allowedDomains: ["127.0.0.1"] },
  careful: { confirmActions: ["submit"] },
  lasting: { persist: true },
};
const browsers = Object.entries({ plain: { proxyCountry: "gb" }, ...BARRED }).map(([name, settings]) => ({
  name,
  ...settings,
}));
const server = stack.use(await startServer({ ...model.config, browsers }, fake.env));
const open = (path: string): object => ({ navigate: { url: site.origin + path } });
const released = (): Promise<boolean> => eventually(() => fake.running() === 0 && !onTheService());

test("a captcha is tried again on Browser-Use, where the session stays under its rules", async () => {
  const send = sessionOn(server);
  const moved = await send(open("/wall"));
  assert.equal(moved.engine, "ENGINE_BROWSER_USE");
  assert.ok(!moved.navigate.blocked && !moved.effects?.newTabs);
  assert.equal(fake.browsers[0]?.order.proxyCountryCode, "uk");
  await eventually(() => server.logged("fallback").length > 0);
  assert.partialDeepStrictEqual(server.logged("fallback"), [
    { from: "cloud", to: "browser-use", blocker: "captcha", ok: true },
  ]);
  assert.equal((await send({ tab: {} })).tab.tabs.length, 1);
  assert.partialDeepStrictEqual(await send({ click: { selector: "a" } }), {
    code: "blocked_private_host",
    engine: "ENGINE_BROWSER_USE",
  });
  assert.ok(!site.visits.includes("/out"));
  assert.ok((await send(open("/always"))).navigate.blocked);
  assert.equal(fake.browsers.length, 1);
  await send({ close: {} });
  await released();
  const { health } = await send({ health: {} });
  assert.equal(health.freeCapacity, health.capacity);
  assertNothingPlanted(server);
});

test("session_open, snapshot and a run fall back too", async () => {
  const send = sessionOn(server);
  assert.equal((await send({ sessionOpen: { url: `${site.origin}/empty` } })).engine, "ENGINE_BROWSER_USE");
  await send({ close: {} });
  await released();

  await send(open("/"));
  assert.equal((await send({ click: { selector: "a" } })).engine, "ENGINE_CLOUD");
  assert.match((await send({ snapshot: {} })).snapshot.snapshot, /High tide/);
  await send({ close: {} });
  await released();

  const run = await ask(server.address, "Browser/Execute", { task: "When?", startUrl: site.origin });
  assert.partialDeepStrictEqual(run, { answer: "High tide", engine: "ENGINE_BROWSER_USE" });
  await released();
});

test("nothing private moves there, nor a read", async () => {
  const asked = fake.requests.length;
  const stays = async (envelope: object, before: object[], last = open("/wall")): Promise<void> => {
    const send = sessionOn(server, envelope);
    for (const command of before) assert.equal((await send(command)).code, undefined);
    assert.partialDeepStrictEqual(await send(last), { engine: "ENGINE_CLOUD", navigate: { blocked: true } });
    await send({ close: {} });
  };
  for (const browser of Object.keys(BARRED)) await stays({ browser }, []);
  await stays({}, [open("/"), { fill: { selector: "input", text: "mine" } }]);
  await stays({}, [open("/"), { evaluate: { script: "document.cookie = 'in=1'" } }]);
  await stays({}, [open("/?token=mine")]);
  await stays({}, [{ sessionOpen: { confirmActions: ["CATEGORY_SUBMIT"] } }]);
  await stays({}, [], { navigate: { url: `${site.origin}/wall`, headers: { "X-Key": "mine" } } });
  assert.ok((await ask(server.address, "Browser/Read", { url: `${site.origin}/wall` })).blocked);
  for (const request of [{ variables: { pin: "4711" } }, { allowedDomains: ["127.0.0.1"] }]) {
    const run = await ask(server.address, "Browser/Execute", {
      task: "Look",
      startUrl: site.origin,
      noReplay: true,
      ...request,
    });
    assert.equal(run.engine, "ENGINE_CLOUD");
  }
  assert.equal(fake.requests.length, asked);
});

test("a session that has moved takes no secrets", async () => {
  const send = sessionOn(server);
  assert.equal((await send(open("/wall"))).engine, "ENGINE_BROWSER_USE");
  for (const command of [
    { act: { ref: "a", variables: { pin: "4711" } } },
    { auth: { action: "ACTION_LOGIN", name: "shop" } },
    { state: { action: "ACTION_IMPORT", data: Buffer.from('{"cookies": [], "origins": []}') } },
  ]) {
    assert.partialDeepStrictEqual(await send(command), { code: "unsupported", reason: "fallback" });
  }
  await send({ close: {} });
  await released();
});

test("if the service fails, the caller gets the page that the pool got, and it is not asked again", async () => {
  fake.spoil({ on: /browsers$/, status: 402 });
  for (const [path, code] of [
    ["/wall", "engine_unavailable"],
    ["/cut", "engine_error"],
  ] as const) {
    const send = sessionOn(server);
    assert.partialDeepStrictEqual(await send(open(path)), {
      engine: "ENGINE_CLOUD",
      navigate: { blocker: "BLOCKER_CAPTCHA" },
    });
    await eventually(() => server.logged("fallback").some((row) => row.ok === false && row.code === code));
    await released();
    const asked = fake.requests.length;
    assert.match((await send({ snapshot: {} })).snapshot.snapshot, /Hold on/);
    assert.equal(fake.requests.length, asked);
    await send({ close: {} });
  }
});
