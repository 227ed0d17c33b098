// A remote browser that stops answering without closing its connection.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startChromium } from "../support/chromium.ts";
import { eventually } from "../support/eventually.ts";
import { startBrowserbase } from "../support/fake-browserbase.ts";
import { startServer } from "../support/server.ts";
import { sessionOn } from "../support/session.ts";

test("silence loses the session, and the browser is given back", async () => {
  await using chromium = await startChromium();
  using fake = await startBrowserbase(chromium);
  await using server = await startServer({ browser: { engine: "browserbase" } }, fake.env);
  const send = sessionOn(server);
  await send({ sessionOpen: {} });
  fake.gateway.mute();
  assert.equal((await send({ snapshot: {}, timeoutMs: 600_000 })).code, "session_lost");
  assert.equal((await send({ sessionOpen: {}, timeoutMs: 1000 })).code, "unreachable");
  await eventually(() => fake.running() + fake.gateway.open() === 0);
});
