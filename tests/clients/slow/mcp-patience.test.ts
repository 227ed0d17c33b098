// What MCP does after seconds of waiting.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, sessionOf } from "../support/mcp.ts";
import { fromEnvironment, run } from "../support/programs.ts";
import { startServer } from "../support/server.ts";
import { startSite } from "../support/site.ts";

test("a long call reports progress, and survives without a token for it", async () => {
  using site = await startSite({ "/": "<p>Waiting room</p>" });
  await using server = await startServer();
  const wait = async (generation: "2025" | "2026", listens: boolean): Promise<void> => {
    await using host = await connect(generation, { url: `${server.origin}/mcp` });
    const session = sessionOf(await host.call("browser_navigate", { url: site.origin }));
    const reports: unknown[] = [];
    const options = listens ? { onprogress: (report: unknown) => reports.push(report) } : {};
    assert.match((await host.call("browser_wait", { ...session, ms: 12_000 }, options)).text, /"waited":"ms"/);
    assert.deepEqual(reports, listens ? [{ progress: 1, message: "Still working" }] : []);
  };
  await Promise.all([wait("2025", true), wait("2025", false), wait("2026", true), wait("2026", false)]);
});

test("a call that hangs does not keep `browserd mcp` alive once its input has ended", async () => {
  using site = await startSite({ "/": () => {} });
  const params = { name: "browser_read", arguments: { url: site.origin } };
  const input = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const finished = await run(fromEnvironment("BROWSERD"), ["mcp", "--allow-private-host", "127.0.0.1"], { input });
  assert.deepEqual(finished, { status: 0, out: "", err: "" });
  assert.deepEqual(site.visits, ["/"]);
});
