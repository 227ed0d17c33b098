// The lists of steps and log rows.
import type { LogRow, Step } from "./api";
import { byId, make } from "./dom";

const MAX_ITEMS = 300;

/** Follows the end of the list, unless the person has scrolled away from it. */
function add(list: HTMLElement, item: HTMLElement): void {
  const atEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - 24;
  list.append(item);
  if (list.childElementCount > MAX_ITEMS) list.firstElementChild?.remove();
  if (atEnd) list.scrollTop = list.scrollHeight;
}

export function addStep({ step, intent, action, error }: Step): void {
  const item = make("li", "", make("span", "quiet", String(step)), make("span", "", intent || action));
  if (intent) item.append(make("span", "quiet", action));
  if (error) item.append(make("span", "failed", error));
  add(byId("steps"), item);
}

export function addRow({ time, event, details = {} }: LogRow): void {
  const facts = Object.entries(details)
    .filter(([, value]) => value !== "")
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
  const clock = new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" });
  const name = make("b", details.code ? "failed" : "", event);
  const words = make("span", "", name, " ", make("span", "quiet", facts.join(" · ")));
  add(byId("rows"), make("li", "", make("time", "quiet", clock), words));
}

export function clearActivity(): void {
  byId("steps").replaceChildren();
  byId("rows").replaceChildren();
}
