// The programs in examples/, on freshly generated stubs, against a server that needs a key.
import assert from "node:assert/strict";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, suite, test } from "node:test";
import { refOf, startModel } from "./support/model.ts";
import { type Finished, fromEnvironment, ROOT, run } from "./support/programs.ts";
import { startServer } from "./support/server.ts";
import { startSite } from "./support/site.ts";

const PROGRAMS: Record<string, [string, ...string[]]> = {
  Python: [fromEnvironment("EXAMPLES_PYTHON"), join(ROOT, "examples/python/main.py")],
  TypeScript: [process.execPath, join(ROOT, "examples/typescript/main.ts")],
  Go: [join(ROOT, "examples/go/example")],
};
const KEY = "the-key-of-the-examples-agent";
const PASSWORD = "pässword & more";

const running = new AsyncDisposableStack();
after(() => running.disposeAsync());
const site = running.use(
  await startSite({
    "/": '<h1>Café</h1><a href="/plans">Plans</a>',
    "/plans": "<p>Starter: 4.5</p><p>Team: 20</p>",
    "/login": `<form method=post action=/account><input name=user autocomplete=username>
      <input name=password type=password><button>Sign in</button></form>`,
    "/account": async (request, response) => {
      const form = new URLSearchParams(await text(request));
      response.end(form.get("password") === PASSWORD ? `Hello, ${form.get("user")}` : "Wrong password");
    },
  }),
);
const model = running.use(
  await startModel((turn) => {
    const [, plan, price] = /^(\w+): ([\d.]+)/.exec(turn.rows[0]?.name ?? "") ?? [];
    const output = { plan, price: Number(price) };
    return [plan ? { finish: { answer: plan, output } } : { click: { selector: refOf(turn, "Plans") } }];
  }),
);
const agents = [{ name: "examples", apiKeyEnv: "KEY", browser: true }];
const server = running.use(await startServer({ ...model.config, agents }, { KEY }));

for (const [language, [program, ...leading]] of Object.entries(PROGRAMS)) {
  const example = (args: string[], key = KEY): Promise<Finished> =>
    run(program, [...leading, ...args], { env: { BROWSERD_SERVER: server.address, BROWSERD_API_KEY: key, PASSWORD } });
  const expectFailure = async (finishing: Promise<Finished>, message: RegExp): Promise<void> => {
    const { status, err } = await finishing;
    assert.match(err, message);
    assert.equal(status, 1);
  };

  suite(`the ${language} example`, () => {
    test("reads a page", async () => {
      const out = `# Café\n\n[Plans](${site.origin}/plans)\n`;
      assert.deepEqual(await example(["read", site.origin]), { status: 0, out, err: "" });
    });

    test("logs in over the stream", async () => {
      const finished = await example(["login", `${site.origin}/login`, "zoë"]);
      assert.deepEqual(finished, { status: 0, out: "Hello, zoë\n", err: "" });
    });

    test("runs a task with a schema", async () => {
      const { status, out, err } = await example(["task", site.origin]);
      assert.deepEqual([status, out], [0, "Starter costs 4.5\n"], err);
      assert.match(err, /^1\. click link "Plans"/);
    });

    test("tells failures by their codes", async () => {
      await expectFailure(example(["read", "http://127.0.0.2/"]), /host is private.*--allow-private-host/);
      await expectFailure(example(["login", "http://127.0.0.2/", "zoë"]), /^blocked_private_host: /);
      await expectFailure(example(["login", site.origin, "zoë"], "another-key"), /^unauthenticated: /);
    });
  });
}
