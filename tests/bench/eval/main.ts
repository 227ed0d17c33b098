// The part of tools/eval that is outside the namespace. It loads no page, and only relays to the model.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { modelEndpoint } from "./model-endpoint.ts";
import { parseOptions } from "./options.ts";
import { openRelayOutside } from "./relay.ts";

const ISOLATE = join(import.meta.dirname, "../../../tools/isolate");

try {
  const options = parseOptions();
  using folder = mkdtempDisposableSync(join(tmpdir(), "browserd-eval-"));
  const command = [process.execPath, join(import.meta.dirname, "isolated.ts"), ...process.argv.slice(2)];
  if (!options.scripted) {
    const socket = join(folder.path, "model");
    await openRelayOutside(socket, modelEndpoint(options));
    command.push("--relay", socket);
  }
  const [status] = await once(spawn(ISOLATE, command, { stdio: "inherit" }), "exit");
  process.exitCode = status ?? 1;
} catch (error) {
  console.error(`eval: ${(error as Error).message}`);
  process.exitCode = 2;
}
