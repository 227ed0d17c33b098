// Adding an address takes a network namespace that the test owns, so the test runs itself again inside one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./support/eventually.ts";
import { run } from "./support/programs.ts";
import { ask } from "./support/rpc.ts";
import { startServer } from "./support/server.ts";
import { startSite } from "./support/site.ts";

const ip = (words: string): Buffer => execFileSync("ip", words.split(" "));

/** Chromium opens six connections to a host, and what it would drop is the requests that wait for one. */
async function readWhileAnAddressIsAdded(): Promise<string> {
  ip("link set lo up");
  const { promise: changed, resolve: release } = Promise.withResolvers<void>();
  using site = await startSite({
    "/": `<script>
      Promise.allSettled(Array.from({ length: 10 }, (_, n) => fetch("/held?" + n))).then((all) => {
        const loaded = all.filter(({ status }) => status === "fulfilled").length;
        document.documentElement.innerHTML = "<p>" + loaded + " loaded, online " + navigator.onLine;
      });
    </script>`,
    "/held": (_, response) => changed.then(() => response.end()),
  });
  await using server = await startServer();
  const reading = ask(server.address, "Browser/Read", { url: site.origin, waitFor: "p" });
  await eventually(() => site.visits.filter((path) => path.startsWith("/held")).length >= 6);
  ip("address add 192.0.2.7/32 dev lo");
  // Time for Chromium to hear of it, if it could.
  await sleep(500);
  release();
  return (await reading).content;
}

if (process.argv[2] === "inside") {
  console.log(await readWhileAnAddressIsAdded());
} else {
  test("a page loads whole while the machine's addresses change", async () => {
    const { out, err } = await run("unshare", [
      "--map-root-user",
      "--net",
      process.execPath,
      import.meta.filename,
      "inside",
    ]);
    assert.equal(out.trim(), "10 loaded, online true", err || out);
  });
}
