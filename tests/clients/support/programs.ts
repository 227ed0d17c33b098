// The programs under test, which tools/test names, and a way to run any program to its end.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";

export const ROOT = join(import.meta.dirname, "../../..");

export function fromEnvironment(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run this through tools/test`);
  return value;
}

export interface RunOptions {
  /** Added to this process's own. */
  env?: Record<string, string>;
  cwd?: string;
  input?: string;
}

export interface Finished {
  status: number | null;
  out: string;
  err: string;
}

export async function run(program: string, args: string[], { env, cwd, input }: RunOptions = {}): Promise<Finished> {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  // It may end without reading.
  child.stdin.on("error", () => {}).end(input);
  const [out, err, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, out, err };
}
