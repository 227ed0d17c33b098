// What a visitor does, and what the right answers are.
import type { Reply } from "../clients/support/rpc.ts";
import { greetingFor, receiptFor } from "./shop.ts";
import type { Visitor } from "./visitor.ts";

type Step = [command: Reply, isRight?: (reply: Reply) => boolean];

const shopUrl = (origin: string, { marker }: Visitor): string => `${origin}/shop?${marker}`;

export function readShop(visitor: Visitor, origin: string): Promise<boolean> {
  const greets = ({ content }: Reply): boolean => content?.startsWith(greetingFor(visitor.marker));
  return visitor.call("read", { url: shopUrl(origin, visitor) }, greets);
}

export function orderByRun(visitor: Visitor, origin: string, once: boolean): Promise<boolean> {
  const { marker } = visitor;
  const request = { task: `Order ${marker}`, startUrl: shopUrl(origin, visitor), requestId: once ? marker : "" };
  return visitor.call("run", request, ({ answer }) => answer === `${greetingFor(marker)}\n${receiptFor(marker)}`);
}

export function openShop(visitor: Visitor, origin: string): Step[] {
  return [
    [{ navigate: { url: shopUrl(origin, visitor) } }, ({ navigate }) => navigate.status === 200],
    [{ snapshot: {} }, ({ snapshot }) => snapshot.snapshot.includes(greetingFor(visitor.marker))],
  ];
}

export function order(item: string): Step[] {
  return [
    [{ fill: { selector: "input", text: item } }],
    [{ click: { selector: "button" } }],
    [{ get: { what: "WHAT_TEXT", selector: "#receipt" } }, ({ get }) => get.text === receiptFor(item)],
  ];
}

/** Takes the page's cookies and storage through the store and back. */
export function saveAndLoad({ marker }: Visitor): Step[] {
  const script = "document.cookie + localStorage.kept";
  return [
    [{ state: { action: "ACTION_SAVE", name: marker } }, ({ state }) => state.cookies === 2],
    [{ evaluate: { script: "document.cookie = 'script=; max-age=0'; localStorage.clear()" } }],
    [{ state: { action: "ACTION_LOAD", name: marker } }],
    [{ evaluate: { script } }, ({ evaluate }) => evaluate.result.stringValue === `script=${marker}${marker}`],
    [{ state: { action: "ACTION_CLEAR", name: marker } }],
  ];
}

/** Stops at the first step that does not go right. */
export async function follow(visitor: Visitor, steps: Step[], sessionKey = ""): Promise<boolean> {
  for (const [command, isRight] of steps) {
    if (!(await visitor.call("command", { ...command, sessionKey }, isRight))) return false;
  }
  return true;
}

export async function inSession(visitor: Visitor, steps: Step[], sessionKey = ""): Promise<boolean> {
  const right = await follow(visitor, steps, sessionKey);
  return (await follow(visitor, [[{ close: {} }]], sessionKey)) && right;
}

/** Reads the page as it comes, then stays on it for `holdMs`. */
export async function readHostile(visitor: Visitor, url: string, holdMs: number): Promise<void> {
  await visitor.call("read", { url, timeoutMs: 3000 });
  await visitor.call("read", { url, waitFor: "#never", timeoutMs: holdMs }, () => false);
}

/** Goes on whatever the page does, as a caller might. */
export async function driveHostile(visitor: Visitor, url: string, holdMs: number): Promise<void> {
  await visitor.call("command", { navigate: { url }, timeoutMs: 3000 });
  await visitor.call("command", { wait: { ms: holdMs }, timeoutMs: holdMs + 1000 });
  await visitor.call("command", { snapshot: { maxChars: 1000 }, timeoutMs: 2000 });
  await visitor.call("command", { close: {}, timeoutMs: 2000 });
}
