// Storage-state files, to and from the real Playwright.
import assert from "node:assert/strict";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { fromEnvironment } from "./support/programs.ts";
import { type Reply, stream } from "./support/rpc.ts";
import { startServer } from "./support/server.ts";
import { startSite } from "./support/site.ts";

const FILL = `(async () => {
  document.cookie = "plain=1";
  document.cookie = "lasting=2; Max-Age=1000; SameSite=Strict; Path=/deep";
  document.cookie = "apart=3; Secure; SameSite=None; Partitioned";
  localStorage.name = "Zoé 😀";
  const ring = { numbers: [NaN, -0, Infinity, 10n], none: undefined, text: /a+/gi };
  ring.self = ring;
  const opening = indexedDB.open("app", 3);
  opening.onupgradeneeded = () => {
    const loose = opening.result.createObjectStore("loose", { autoIncrement: true });
    for (const value of [null, "", { a: [1, { b: false }] }, ring, new Map([[1, new Set([ring])]])]) loose.add(value);
    loose.add([new Uint16Array([1, 500]), new Uint8Array([7]).buffer], new Date(5));
    const keyed = opening.result.createObjectStore("keyed", { keyPath: ["a", "b"] });
    keyed.createIndex("tags", "tags", { multiEntry: true });
    keyed.createIndex("both", ["b", "a"], { unique: true });
    keyed.add({ a: 1, b: "x", tags: ["t"], when: new Date(0) });
  };
  await new Promise((resolve) => (opening.onsuccess = resolve));
})()`;

function comparable({ cookies, origins }: Reply): unknown {
  const byName = (a: Reply, b: Reply): number => a.name.localeCompare(b.name);
  return {
    cookies: cookies.toSorted(byName).map((cookie: Reply) => ({ ...cookie, expires: cookie.expires > 0 })),
    origins: JSON.parse(JSON.stringify(origins)),
  };
}

test("browserd and Playwright write the same file, and each reads the other's", async () => {
  using site = await startSite({ "/": "<p>App" });
  await using server = await startServer();
  await using browser = await chromium.launch({ executablePath: fromEnvironment("CHROMIUM") });
  const exportAfter = async (...commands: object[]): Promise<Reply> => {
    const requests = [...commands, { state: { action: "ACTION_EXPORT" } }];
    const replies: Reply[] = [];
    for await (const reply of stream(server.address, "Browser/Command", requests)) replies.push(reply);
    for (const reply of replies) assert.equal(reply.error, undefined);
    return JSON.parse(replies.at(-1)?.state.data.toString());
  };

  const page = await browser.newPage();
  await page.goto(site.origin);
  await page.evaluate(FILL);
  const theirs = await page.context().storageState({ indexedDB: true });
  assert.equal(theirs.cookies.length, 3);

  const ours = await exportAfter({ navigate: { url: site.origin } }, { evaluate: { script: `await ${FILL}` } });
  assert.deepEqual(comparable(ours), comparable(theirs));

  const imported = await exportAfter({ state: { action: "ACTION_IMPORT", data: Buffer.from(JSON.stringify(theirs)) } });
  assert.deepEqual(comparable(imported), comparable(theirs));

  const restored = await browser.newContext({ storageState: ours as typeof theirs });
  assert.deepEqual(comparable(await restored.storageState({ indexedDB: true })), comparable(theirs));
});
