// Runs programs from a shell that stays open. Forking this large process instead would add milliseconds to each.

import { spawn } from "node:child_process";
import { once } from "node:events";

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export interface Shell extends AsyncDisposable {
  /** One at a time. Gives stdout once the program has ended, and throws if it failed. */
  run(command: string[], input?: string): Promise<string>;
}

export function startShell(env: NodeJS.ProcessEnv = {}): Shell {
  const shell = spawn("bash", [], { env: { ...process.env, ...env } });
  const exited = once(shell, "exit");
  const output = shell.stdout.setEncoding("utf8")[Symbol.asyncIterator]();
  let errors = "";
  shell.stderr.on("data", (chunk: Buffer) => {
    errors += chunk;
  });
  return {
    async run(command: string[], input = ""): Promise<string> {
      errors = "";
      shell.stdin.write(`${command.map(quote).join(" ")} <<<${quote(input)}; printf '\\0%d\\0' $?\n`);
      const chunks: string[] = [];
      while (!chunks.at(-1)?.endsWith("\0")) {
        const next = await output.next();
        if (next.done) throw new Error("the shell ended");
        chunks.push(next.value);
      }
      const [text = "", status] = chunks.join("").split("\0");
      if (status !== "0") throw new Error(`${command.join(" ")} ended with ${status}: ${errors}${text.slice(-500)}`);
      return text;
    },
    async [Symbol.asyncDispose](): Promise<void> {
      shell.stdin.end();
      await exited;
    },
  };
}
