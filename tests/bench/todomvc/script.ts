// The one script for every TodoMVC app. It sees only snapshots, and acts only on their refs.

import { setTimeout as sleep } from "node:timers/promises";
import type { CommandStream } from "../tools/command-stream.ts";
import { type SnapshotRow, snapshotRows } from "../tools/snapshot-rows.ts";

const COMMAND_TIMEOUT_MS = 3000;
const RENDER_TIMEOUT_MS = 3000;
const POLL_MS = 50;

const MILK = "Buy milk";
const DOG = "Walk the dog";
const RENT = "Pay the rent";
const CAT = "Feed the cat";
const TITLES: readonly string[] = [MILK, DOG, RENT, CAT];

interface Item {
  title: string;
  /** The title's row or, where that is plain text, the row around it. */
  handle: SnapshotRow;
  checkbox: SnapshotRow;
  deleteButton: SnapshotRow | undefined;
}

/** An item's controls have no telling names, so an item is known as a row that holds a title beside a checkbox. */
function itemsIn(rows: SnapshotRow[]): Item[] {
  return rows.flatMap((holder) => {
    const parts = holder.children;
    const title = parts.find((part) => TITLES.includes(part.name));
    const checkbox = parts.find((part) => part.role === "checkbox");
    if (!title || !checkbox) return [];
    const deleteButton = parts.find((part) => part.role === "button" && part !== title);
    return [{ title: title.name, handle: title.ref ? title : holder, checkbox, deleteButton }];
  });
}

function itemTitled(title: string, rows: SnapshotRow[]): Item | undefined {
  return itemsIn(rows).find((item) => item.title === title);
}

/** Some apps list the newest item first, so order is ignored. */
function listsExactly(expected: string[], rows: SnapshotRow[]): boolean {
  const shown = itemsIn(rows).map(({ title, checkbox }) => (checkbox.states.includes("checked") ? done(title) : title));
  return shown.toSorted().join() === expected.toSorted().join();
}

function done(title: string): string {
  return `${title} (done)`;
}

/** The app counts from its own model, so this shows that it took the change. */
function countsOpenItems(count: number, rows: SnapshotRow[]): boolean {
  const counter = new RegExp(`^${count}(?: ?items? left|$)`);
  return rows.some((row) => counter.test(row.name));
}

/** Takes fresh snapshots until `find` gives something, since some apps draw a moment after the input. */
async function see<T>(
  stream: CommandStream,
  what: string,
  find: (rows: SnapshotRow[]) => T | undefined | false,
): Promise<T> {
  const deadline = performance.now() + RENDER_TIMEOUT_MS;
  for (;;) {
    const found = find(await snapshotRows(stream));
    if (found) return found;
    if (performance.now() > deadline) throw new Error(`no snapshot showed ${what}`);
    await sleep(POLL_MS);
  }
}

/** Throws at the first step that fails. */
export async function exerciseApp(stream: CommandStream, url: string): Promise<void> {
  const act = (command: string, args: object): Promise<unknown> => stream.send(command, args, COMMAND_TIMEOUT_MS);
  const refOf = (what: string, find: (rows: SnapshotRow[]) => SnapshotRow | undefined): Promise<string> =>
    see(stream, `a ref for ${what}`, (rows) => find(rows)?.ref);
  const expectList = (open: string[], completed: string[] = []): Promise<boolean> => {
    const items = [...open, ...completed.map(done)];
    const what = `${items.join(", ")} with ${open.length} left`;
    return see(stream, what, (rows) => listsExactly(items, rows) && countsOpenItems(open.length, rows));
  };

  // Many apps draw their field before the modules that listen to it have loaded.
  await stream.send("navigate", { url, waitUntil: "LOAD_STATE_NETWORKIDLE" });

  const added: string[] = [];
  for (const title of [MILK, DOG, RENT]) {
    const field = await refOf("the empty field", (rows) => rows.find((row) => row.role === "textbox" && !row.value));
    await act("type", { selector: field, text: title });
    await act("press", { key: "Enter" });
    added.push(title);
    await expectList(added);
  }

  await act("dblclick", { selector: await refOf(DOG, (rows) => itemTitled(DOG, rows)?.handle) });
  const editor = await refOf("the editor", (rows) => rows.find((row) => row.role === "textbox" && row.value === DOG));
  await act("fill", { selector: editor, text: CAT });
  await act("press", { key: "Enter" });
  await expectList([MILK, CAT, RENT]);

  await act("check", { selector: await refOf("the checkbox", (rows) => itemTitled(MILK, rows)?.checkbox) });
  await expectList([CAT, RENT], [MILK]);

  await act("hover", { selector: await refOf(CAT, (rows) => itemTitled(CAT, rows)?.handle) });
  await act("click", { selector: await refOf("the delete button", (rows) => itemTitled(CAT, rows)?.deleteButton) });
  await expectList([RENT], [MILK]);
}
