// How the scripted solver answers each wording of a task. It is not told the task's type.

import type { PageRow, Turn } from "../scripted/turn.ts";
import {
  type Action,
  after,
  answer,
  check,
  click,
  fill,
  named,
  select,
  submit,
  texts,
  type,
  wait,
  withRole,
} from "./solver-moves.ts";

/** `parts` are the wording's groups. */
type Rule = [wording: RegExp, solve: (turn: Turn, ...parts: string[]) => Action[]];

const WIDGET_ROLES: Record<string, string> = { text: "textbox", textarea: "textbox" };

const words = (text = ""): string[] =>
  text
    .split(/\s+/)
    .map((word) => word.replace(/\W/g, ""))
    .filter(Boolean);
const nth = <T>(items: T[], ordinal: string): T | undefined => items[Number.parseInt(ordinal, 10) - 1];
const cellBeside = (turn: Turn, label: string): string | undefined =>
  after(turn, (row) => row.role === "cell" && row.name === label)[0]?.name;

function calculate(left: number, operator: string | undefined, right: number): number {
  if (operator === "+") return left + right;
  return operator === "-" ? left - right : left * right;
}

function solveArithmetic(turn: Turn): Action[] {
  const [left, operator, right] = texts(turn)[0]?.split(" ") ?? [];
  return answer(turn, String(calculate(Number(left), operator, Number(right))));
}

function solveAlgebra(turn: Turn): Action[] {
  const [left, operator, right, , total] = texts(turn)[0]?.split(" ") ?? [];
  if (left === "x") return answer(turn, String(calculate(Number(total), operator === "+" ? "-" : "+", Number(right))));
  return answer(turn, String((Number(total) - Number(left)) * (operator === "+" ? 1 : -1)));
}

function enterTime(turn: Turn, hour: string, minute: string, half: string): Action[] {
  const hours = (Number(hour) % 12) + (half === "PM" ? 12 : 0);
  return answer(turn, `${String(hours).padStart(2, "0")}:${minute}`);
}

function chooseOptions(turn: Turn, list: string): Action[] {
  const names = list === "nothing" ? [] : list.split(", ");
  return [...names.map((name) => check(named(turn, name))), submit(turn)];
}

function copyText(turn: Turn): Action[] {
  const boxes = withRole(turn, "textbox");
  return [
    fill(
      boxes.find((box) => !box.value),
      boxes.find((box) => box.value)?.value,
    ),
    submit(turn),
  ];
}

function findLinkInSections(turn: Turn, link: string): Action[] {
  const found = named(turn, link, "generic");
  if (found) return [click(found)];
  const isUnseen = (tab: PageRow): boolean =>
    tab.states.includes("expanded=false") && !turn.steps.some((step) => step.includes(`"${tab.name}"`));
  return [click(withRole(turn, "tab").find(isUnseen)), wait(500)];
}

function completeItem(turn: Turn, start: string, end = ""): Action[] {
  const [box] = withRole(turn, "textbox");
  if (!box?.value) return [type(box, start), wait(500)];
  const item = turn.rows.find((row) => row.ref && row !== box && row.name.startsWith(start) && row.name.endsWith(end));
  return [click(item), submit(turn)];
}

function guessNumber(turn: Turn): Action[] {
  const [box] = withRole(turn, "spinbutton");
  const direction = texts(turn).join().includes("higher") ? 1 : -1;
  return [fill(box, box?.value ? String(Number(box.value) + direction) : "5"), submit(turn)];
}

function searchMovies(turn: Turn, genre: string, director: string, year: string): Action[] {
  const boxFor = (label: string): PageRow | undefined =>
    after(turn, (row) => row.name === label).find((row) => row.role === "textbox");
  return [fill(boxFor("Genre"), genre), fill(boxFor("Director"), director), fill(boxFor("Year"), year), submit(turn)];
}

function pickSearchResult(turn: Turn, query: string, ordinal: string): Action[] {
  if (turn.steps.length === 0) return [fill(withRole(turn, "textbox")[0], query), click(named(turn, "Search"))];
  const index = Number.parseInt(ordinal, 10) - 1;
  const page = String(Math.floor(index / 3) + 1);
  if (page !== "1" && !turn.steps.some((step) => step.includes(`link "${page}"`)))
    return [click(named(turn, page, "link"))];
  return [click(withRole(turn, "link")[index % 3])];
}

function fillFromTable(turn: Turn): Action[] {
  const labels = turn.rows.map((row) => row.name).filter((name) => name.endsWith(":"));
  return answer(turn, ...labels.map((label) => cellBeside(turn, label.slice(0, -1))));
}

export const RULES: Rule[] = [
  [/^Click the button\.$/, (turn) => [click(withRole(turn, "button")[0])]],
  [/^Click button ONE, then/, (turn) => [click(named(turn, "ONE")), click(named(turn, "TWO"))]],
  [/^Click button (\w+)\.$/, (turn, name) => [click(named(turn, name))]],
  [/^Click on the "(.*)" button/, (turn, name) => [click(named(turn, name, "button"))]],
  [/^Click on the link "(.*)"/, (turn, name) => [click(named(turn, name))]],
  [/^Click on (Tab #\d)/, (turn, name) => [click(named(turn, name, "link"))]],
  [/^Close the dialog box|dialog box labeled "x"/, (turn) => [click(named(turn, "Close"))]],
  [/dialog box labeled "(.*)"/, (turn, name) => [click(named(turn, name))]],
  [/^Click on a "(.*)" widget/, (turn, kind) => [click(withRole(turn, WIDGET_ROLES[kind] ?? kind)[0])]],
  [/find and click on the link "(.*)"/, findLinkInSections],
  [/^Expand the section below/, (turn) => [click(withRole(turn, "tab")[0]), wait(500), submit(turn)]],
  [/^Focus into the textbox/, (turn) => [click(withRole(turn, "textbox")[0])]],
  [/^Focus into the (\w+) input/, (turn, ordinal) => [click(nth(withRole(turn, "textbox"), ordinal))]],
  [/^Select (.*) from the list/, (turn, name) => [select(withRole(turn, "combobox")[0], name), submit(turn)]],
  [
    /^Select (.*) from the scroll list/,
    (turn, list) => [select(withRole(turn, "listbox")[0], ...list.split(", ")), submit(turn)],
  ],
  [/^Select (.*) with the spinner/, (turn, number) => [fill(withRole(turn, "spinbutton")[0], number), submit(turn)]],
  [/^Select (.*) and click Submit/, chooseOptions],
  [/^Enter "(.*)" into the text field/, answer],
  [/^Type "(.*)" in all lower/, (turn, text) => answer(turn, text.toLowerCase())],
  [/^Type "(.*)" in all upper/, (turn, text) => answer(turn, text.toUpperCase())],
  [/^Enter the password "(.*)" into both/, (turn, password) => answer(turn, password, password)],
  [/^Enter the username "(.*)" and the password "(.*)" into/, answer],
  [/^Enter (\d+)\/(\d+)\/(\d+) as the date/, (turn, month, day, year) => answer(turn, `${year}-${month}-${day}`)],
  [/^Enter (\d+):(\d+)\s([AP]M) as the time/, enterTime],
  [/^Enter the value of (.*) into/, (turn, label) => answer(turn, cellBeside(turn, label))],
  [/^Enter the value that corresponds with each label/, fillFromTable],
  [/^Enter an item that starts with "(.*?)"(?: and ends with "(.*)")?/, completeItem],
  [/^Solve the math problem/, solveArithmetic],
  [/^Solve for x/, solveAlgebra],
  [/^Copy the text in the textarea/, copyText],
  [
    /^Copy the text from the (\w+) text area/,
    (turn, ordinal) => answer(turn, nth(withRole(turn, "textbox"), ordinal)?.value),
  ],
  [/^Find the last word in the text area/, (turn) => answer(turn, words(withRole(turn, "textbox")[0]?.value).at(-1))],
  [
    /^Find the (\w+) word in the paragraph/,
    (turn, ordinal) => {
      const all = words(texts(turn)[0]);
      return answer(turn, ordinal === "last" ? all.at(-1) : nth(all, ordinal));
    },
  ],
  [/^Guess the number/, guessNumber],
  [/^Search for (.*) movies directed by (.*) from year (\d+)/, searchMovies],
  [/^Use the textbox to enter "(.*?)".* click the (\w+) search result/, pickSearchResult],
];
