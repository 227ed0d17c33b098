// Every console message passes through the one thread that all of a Chromium's pages
// share, so a page that logs without end would stall the others.
const BURST = 5000;
const MESSAGES_A_MS = 0.1;
const MAX_CHARS = 10_000;
const PRINTERS = [
  "log",
  "info",
  "warn",
  "error",
  "debug",
  "trace",
  "dir",
  "table",
  "group",
  "count",
  "assert",
] as const;

const { apply } = Reflect;
const { min } = Math;
const { now } = Date;
const { warn } = console;
let allowance = BURST;
let countedAt = now();
let warned = false;

function mayPrint(): boolean {
  const earned = (now() - countedAt) * MESSAGES_A_MS;
  countedAt = now();
  if (earned > 0) allowance = min(allowance + earned, BURST);
  if (allowance >= 1) {
    allowance--;
    return true;
  }
  if (!warned) warn("This page logs too much, so some of its messages are left out.");
  warned = true;
  return false;
}

export function limitConsole(): void {
  const printers: Record<(typeof PRINTERS)[number], () => void> = console;
  for (const name of PRINTERS) {
    printers[name] = new Proxy(printers[name], {
      apply(print, self, values: unknown[]): void {
        if ((name === "assert" && values[0]) || !mayPrint()) return;
        const shortened = values.map((value) => (typeof value === "string" ? value.slice(0, MAX_CHARS) : value));
        apply(print, self, shortened);
      },
    });
  }
}
