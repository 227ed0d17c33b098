// One agent-browser daemon with its own Chromium, called through the native CLI.

import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startShell } from "./shell.ts";

const BIN = join(import.meta.dirname, "../node_modules/agent-browser/bin");
const NATIVE = join(BIN, `agent-browser-linux-${process.arch}`);

// agent-browser turns the sandbox off in a container, and has no setting against that.
const KEEP_SANDBOX = `#!/bin/sh
for flag; do shift; [ "$flag" = --no-sandbox ] || set -- "$@" "$flag"; done
exec "$BENCH_CHROMIUM" "$@"
`;

export interface AgentBrowserCli extends AsyncDisposable {
  /** For the files that it reads and writes. */
  folder: string;
  /** The first command starts the daemon and Chromium. */
  run<Data>(...command: string[]): Promise<Data>;
  /** Several commands in one process. Gives the last one's result. */
  batch<Data>(commands: string[][]): Promise<Data>;
}

/** Its launcher script makes the native program executable, which the package leaves to an install script. */
export function prepareAgentBrowser(): void {
  execFileSync(process.execPath, [join(BIN, "agent-browser.js"), "--version"]);
}

export function openAgentBrowserCli(chromium: string): AgentBrowserCli {
  const open = new AsyncDisposableStack();
  const folder = open.use(mkdtempDisposableSync(join(tmpdir(), "agent-browser-"))).path;
  writeFileSync(join(folder, "chromium"), KEEP_SANDBOX, { mode: 0o755 });
  const shell = open.use(
    startShell({
      HOME: folder,
      BENCH_CHROMIUM: chromium,
      AGENT_BROWSER_EXECUTABLE_PATH: join(folder, "chromium"),
      AGENT_BROWSER_SOCKET_DIR: folder,
      AGENT_BROWSER_NO_VERSION_CHECK: "1",
    }),
  );
  open.defer(async () => void (await shell.run([NATIVE, "close"])));
  return {
    folder,
    run: async (...command) => JSON.parse(await shell.run([NATIVE, "--json", ...command])).data,
    async batch(commands) {
      const replies = await shell.run([NATIVE, "--json", "batch", "--bail"], JSON.stringify(commands));
      return JSON.parse(replies).at(-1).result;
    },
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}
