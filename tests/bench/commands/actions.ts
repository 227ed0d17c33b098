// Each command that acts on a page, with the state that it starts from and the effect that it must have.

import { MEDIA_TYPES } from "../sites/openapi.ts";
import { SWAGGER_UI, todoApp } from "../sites/pages.ts";
import { timesBetter, twiceIfFloorAllows } from "../targets.ts";
import type { Session } from "../tools/session.ts";
import { PLAYWRIGHT_NAME } from "../tools/tool.ts";
import type { Stage } from "./stage.ts";

const FIELD = "#new-todo";
const ITEMS: readonly string[] = ["Buy milk", "Walk the dog", "Pay the rent"];
const MEDIA_TYPE_LIST = "select.content-type";

function item(index: number): string {
  return `#todo-list li:nth-child(${index + 1})`;
}

function twentyCharacters(turn: number): string {
  return `Water the plants ${String(turn).padStart(3, "0")}`;
}

function letter(turn: number): string {
  return String.fromCharCode("a".charCodeAt(0) + (turn % 26));
}

function mediaType(turn: number): string {
  return MEDIA_TYPES[(turn + 1) % MEDIA_TYPES.length] as string;
}

function fieldValue(session: Session): Promise<string> {
  return session.evaluate(`document.querySelector("${FIELD}").value`);
}

/** Also focuses it, and counts the characters' key presses from now on. */
async function emptyField(session: Session): Promise<void> {
  await session.fill(FIELD, "x");
  await session.press("Backspace");
  await session.evaluate(`window.keys = 0, onkeydown = ({ key }) => { if (key.length === 1) keys++ }, ""`);
}

function fieldValueAndKeys(session: Session): Promise<string> {
  return session.evaluate(`document.querySelector("${FIELD}").value + " by " + keys + " keys"`);
}

/** The app sets this class, so it shows that the app, and not only the checkbox, took the click. */
function completedItem(session: Session): Promise<string> {
  return session.evaluate(
    `[...document.querySelectorAll("#todo-list .completed label")].map((l) => l.textContent).join()`,
  );
}

function reopenItems(session: Session): Promise<string> {
  return session.evaluate(`document.querySelectorAll("#todo-list .toggle:checked").forEach((box) => box.click()), ""`);
}

function nthItem(turn: number): string {
  return item(turn % ITEMS.length);
}

function nthTitle(turn: number): string {
  return ITEMS[turn % ITEMS.length] as string;
}

const TODO_LIST: Stage = {
  page: todoApp("react"),
  async setUp(session: Session): Promise<void> {
    for (const title of ITEMS) {
      await session.fill(FIELD, title);
      await session.press("Enter");
    }
  },
  trials: [
    {
      name: "click",
      goal: (row) => timesBetter(6, { ...row, against: PLAYWRIGHT_NAME }),
      prepare: reopenItems,
      run: (session, turn) => session.click(`${nthItem(turn)} .toggle`),
      observe: completedItem,
      expected: nthTitle,
    },
    {
      name: "check",
      prepare: reopenItems,
      run: (session, turn) => session.check(`${nthItem(turn)} .toggle`),
      observe: completedItem,
      expected: nthTitle,
    },
    {
      name: "hover",
      run: (session, turn) => session.hover(`${nthItem(turn)} label`),
      observe: (session) => session.evaluate(`document.querySelector("#todo-list label:hover")?.textContent ?? ""`),
      expected: nthTitle,
    },
    {
      name: "fill",
      run: (session, turn) => session.fill(FIELD, twentyCharacters(turn)),
      observe: fieldValue,
      expected: twentyCharacters,
    },
    {
      name: "type, 20 characters",
      goal: twiceIfFloorAllows,
      prepare: emptyField,
      run: (session, turn) => session.type(FIELD, twentyCharacters(turn)),
      observe: fieldValueAndKeys,
      expected: (turn) => `${twentyCharacters(turn)} by 20 keys`,
    },
    {
      name: "press",
      prepare: emptyField,
      run: (session, turn) => session.press(letter(turn)),
      observe: fieldValueAndKeys,
      expected: (turn) => `${letter(turn)} by 1 keys`,
    },
    { name: "get text", run: (session, turn) => session.text(`${nthItem(turn)} label`), expected: nthTitle },
    {
      name: "evaluate",
      run: (session, turn) => session.evaluate(`document.querySelector("${nthItem(turn)} label").textContent`),
      expected: nthTitle,
    },
  ],
};

const API_OPERATION: Stage = {
  page: SWAGGER_UI,
  async setUp(session: Session): Promise<void> {
    await session.click("#operations-orders-get_orders .opblock-summary-control");
  },
  trials: [
    {
      name: "select",
      run: (session, turn) => session.select(MEDIA_TYPE_LIST, mediaType(turn)),
      // React puts the old value back unless it got the change.
      observe: (session) => session.evaluate(`document.querySelector("${MEDIA_TYPE_LIST}").value`),
      expected: mediaType,
    },
  ],
};

export const ACTION_STAGES: readonly Stage[] = [TODO_LIST, API_OPERATION];
