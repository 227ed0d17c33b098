// The command line as a person meets it, on a terminal and off one.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, test } from "node:test";
import { startChromium } from "./support/chromium.ts";
import { eventually } from "./support/eventually.ts";
import { refOf, startModel } from "./support/model.ts";
import { type Finished, fromEnvironment, run } from "./support/programs.ts";
import { startServer } from "./support/server.ts";
import { startSite } from "./support/site.ts";

const ESCAPE = "\x1B";

let hanging = 0;
const running = new AsyncDisposableStack();
after(() => running.disposeAsync());
const site = running.use(
  await startSite({
    "/": '<a href="/hang">Next</a>',
    "/loop": '<a href="/loop?again">Next</a>',
    "/hang": (_, response) => {
      hanging++;
      response.on("close", () => hanging--);
    },
  }),
);
const model = running.use(await startModel((turn) => [{ click: { selector: refOf(turn, "Next") } }]));
const server = running.use(await startServer(model.config));
const ENV = { BROWSERD_SERVER: server.address, TERM: "xterm", NO_COLOR: "" };

const browserd = (...args: string[]): Promise<Finished> => run(fromEnvironment("BROWSERD"), args, { env: ENV });

/** util-linux's `script` gives the command a terminal. */
function onTerminal(
  args: string,
  env: object = {},
): { screen(): string; type(keys: string): void; status: Promise<number> } {
  const child = spawn("script", ["--quiet", "--return", "--command", `exec "$BROWSERD" ${args}`, "/dev/null"], {
    env: { ...process.env, ...ENV, SHELL: "/bin/sh", ...env },
  });
  let screen = "";
  child.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  return {
    screen: () => screen,
    type: (keys) => child.stdin.write(keys),
    status: once(child, "close").then(([status]) => status),
  };
}

test("every subcommand's help ends with examples", async () => {
  const { status, err: overview } = await browserd();
  assert.equal(status, 2);
  const names = [...overview.matchAll(/^ {2}(\w+) {2,}[A-Z]/gm)].map(([, name]) => name as string);
  assert.ok(names.includes("mcp") && names.includes("read"), overview);
  for (const name of names) {
    assert.match((await browserd(name, "--help")).out, new RegExp(`Examples?:\n  browserd ${name}`));
  }
});

test("a wrong call says what may have been meant", async () => {
  const cases: [string[], RegExp][] = [
    [["raed", site.origin], /does not take "raed"; did you mean read\?/],
    [["read", site.origin, "--fromat", "text"], /did you mean --format\?/],
    [["sessions", "clsoe"], /did you mean close\?/],
    [["read"], /url is required; see `browserd read --help`/],
    [["run", "Find", "the", "price"], /put the whole task in quotes/],
    [["run", "Log in", "--vra=PASSWORD=hunter2"], /does not take "--vra"; did you mean --var\?\n$/],
  ];
  for (const [args, message] of cases) {
    const { status, out, err } = await browserd(...args);
    assert.match(err, message);
    assert.deepEqual([status, out], [2, ""]);
  }
});

test("a failure says what to do next", async () => {
  assert.match((await browserd("read", site.origin, "--browser", "none")).err, /NOT_FOUND.*\n.*`browserd browsers`/);
  const stopped = await browserd("run", "Go on", "--start-url", `${site.origin}/loop`, "--max-steps", "1");
  assert.match(stopped.err, /1\. click link "Next"\n.*max_steps after 1 step .*\n.*raise --max-steps/);
});

test("only a terminal gets colour, and not with NO_COLOR", async () => {
  assert.ok(!(await browserd("read", "nowhere")).err.includes(ESCAPE));
  for (const [env, coloured] of [
    [{}, true],
    [{ NO_COLOR: "1" }, false],
    [{ TERM: "dumb" }, false],
  ] as const) {
    const terminal = onTerminal("read nowhere", env);
    assert.equal(await terminal.status, 2);
    assert.equal(terminal.screen().includes(`${ESCAPE}[31minvalid_argument`), coloured, terminal.screen());
    assert.equal(terminal.screen().includes(ESCAPE), coloured);
  }
});

test("long work shows progress, and Ctrl-C cancels it on the server", async () => {
  const terminal = onTerminal(`run Onwards --start-url ${site.origin}`);
  await eventually(() => hanging === 1 && /working, \d+ s \(Ctrl-C cancels\)/.test(terminal.screen()));
  terminal.type("\x03");
  assert.equal(await terminal.status, 1);
  assert.match(terminal.screen(), /cancelled/);
  await eventually(() => hanging === 0);
});

test("connect --attach lends a Chrome that is running, and leaves it so", async () => {
  await using chromium = await startChromium();
  const token = (await browserd("token", "ana", "--desktop")).out;
  const flags = `--attach http://127.0.0.1:${chromium.port} --allow-private-host 127.0.0.1 --json`;
  const terminal = onTerminal(`connect ${flags}`, { BROWSERD_API_KEY: token });
  await eventually(() => terminal.screen().includes('"online"'));
  const { engine, content } = JSON.parse((await browserd("read", site.origin, "--user", "ana", "--json")).out);
  terminal.type("\x03");
  assert.equal(await terminal.status, 0);
  assert.deepEqual([engine, content], ["desktop", "Next"]);
  await eventually(async () => String(await chromium.pages()) === "about:blank");
});
