// The fakes of the hosted services, as each vendor's own SDK meets them.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { AuthenticationError, BadRequestError, Browserbase, NotFoundError, RateLimitError } from "@browserbasehq/sdk";
import { BrowserUse } from "browser-use-sdk/v4";
import { chromium as playwright } from "playwright-core";
import { startChromium } from "./support/chromium.ts";
import { startBrowserUse } from "./support/fake-browser-use.ts";
import { startBrowserbase } from "./support/fake-browserbase.ts";

const chromium = await startChromium();
after(() => chromium[Symbol.asyncDispose]());

test("Browserbase's SDK makes, uses and releases a session, and knows the errors", async () => {
  using fake = await startBrowserbase(chromium, { maxSessions: 1 });
  const { sessions } = new Browserbase({ apiKey: fake.key, baseURL: fake.origin });
  const session = await sessions.create({ api_timeout: 900, browserSettings: { solveCaptchas: false } });
  assert.deepEqual(fake.sessions[0]?.order, { timeout: 900, browserSettings: { solveCaptchas: false } });
  const browser = await playwright.connectOverCDP(session.connectUrl);
  assert.equal(await browser.contexts()[0]?.pages()[0]?.evaluate("6 * 7"), 42);
  await browser.close();

  await assert.rejects(sessions.create(), RateLimitError);
  await sessions.update(session.id, { status: "REQUEST_RELEASE" });
  assert.equal((await sessions.retrieve(session.id)).status, "COMPLETED");
  await assert.rejects(playwright.connectOverCDP(session.connectUrl), /401/);
  await assert.rejects(sessions.retrieve("none"), NotFoundError);
  await assert.rejects(sessions.create({ api_timeout: 5 }), BadRequestError);
  await assert.rejects(
    new Browserbase({ apiKey: "wrong", baseURL: fake.origin }).sessions.create(),
    AuthenticationError,
  );
});

test("Browser-Use's SDK runs and cancels tasks, rents a browser, and knows the errors", async () => {
  using fake = await startBrowserUse(chromium);
  const baseUrl = `${fake.origin}/api/v4`;
  const { runs, browsers } = new BrowserUse({ apiKey: fake.key, baseUrl, maxRetries: 0 });
  fake.outcomes.push({ result: "noon" });
  const first = await runs.create({ task: "When?", maxCostUsd: 1, browserSettings: { proxyCountryCode: "uk" } });
  const { data } = await runs.waitForEvent(first.id, "browser.ready");
  assert.equal(data.live_view_url, fake.browsers[0]?.view.liveUrl);
  assert.partialDeepStrictEqual(await runs.waitForCompletion(first.id, { interval: 1 }), {
    result: "noon",
    totalCostUsd: "0.125",
  });
  const second = await runs.create({ task: "And then?", sessionId: first.sessionId });
  await assert.rejects(runs.create({ task: "Hurry", sessionId: first.sessionId }), { statusCode: 409 });
  assert.equal((await runs.cancel(second.id)).status, "cancelled");

  const browser = await browsers.create({ timeout: 15 });
  assert.equal((await fetch(`${browser.cdpUrl}/json/version`)).status, 200);
  assert.equal((await browsers.stop(browser.id)).status, "stopped");
  await assert.rejects(browsers.create({ timeout: 241 }), { statusCode: 403 });
  await assert.rejects(runs.create({ task: "" }), { statusCode: 422 });
  fake.spoil({ on: /runs/, status: 429 });
  await assert.rejects(runs.create({ task: "When?" }), { statusCode: 429 });
  await assert.rejects(new BrowserUse({ apiKey: "wrong", baseUrl }).browsers.create(), { statusCode: 401 });
});
