// The service as @grpc/grpc-js meets it, with the protos loaded at run time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { status } from "@grpc/grpc-js";
import { refOf, startModel } from "./support/model.ts";
import { ask } from "./support/rpc.ts";
import { startServer } from "./support/server.ts";
import { startSite } from "./support/site.ts";

test("grpc-js reads, commands and executes", async () => {
  using site = await startSite({ "/": '<a href="/next">Next</a>', "/next": "<p>High tide at noon</p>" });
  await using model = await startModel((turn) => [
    turn.steps.length === 0 ? { click: { selector: refOf(turn, "Next") } } : { finish: { answer: turn.rows[0]?.name } },
  ]);
  await using server = await startServer(model.config);

  assert.equal((await ask(server.address, "Browser/Read", { url: site.origin })).content, "Next");
  assert.equal((await ask(server.address, "Browser/Command", { navigate: { url: site.origin } })).navigate.status, 200);
  const run = await ask(server.address, "Browser/Execute", { task: "When is high tide?", startUrl: site.origin });
  assert.equal(run.answer, "High tide at noon");
  await assert.rejects(ask(server.address, "Browser/Read", { url: "tides" }), { code: status.INVALID_ARGUMENT });
});
