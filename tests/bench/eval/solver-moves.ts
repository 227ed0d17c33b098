// The scripted solver's vocabulary: finding rows of the page that it was sent, and writing actions on them.

import type { PageRow, Turn } from "../scripted/turn.ts";

export type Action = Record<string, object>;

function refOf(row: PageRow | undefined): string {
  if (!row?.ref) throw new Error("the element is not in the observation");
  return row.ref;
}

export const withRole = ({ rows }: Turn, role: string): PageRow[] => rows.filter((row) => row.role === role);

export const named = ({ rows }: Turn, name: string | undefined, role?: string): PageRow | undefined =>
  rows.find((row) => row.ref && row.name === name && (role === undefined || row.role === role));

/** The rows that follow the first one that fits. */
export function after({ rows }: Turn, fits: (row: PageRow) => boolean): PageRow[] {
  const index = rows.findIndex(fits);
  return index < 0 ? [] : rows.slice(index + 1);
}

/** The page's plain text, without its copy of the task. */
export const texts = (turn: Turn): string[] =>
  withRole(turn, "text")
    .map((row) => row.name)
    .filter((text) => text !== turn.task);

export const click = (row: PageRow | undefined): Action => ({ click: { selector: refOf(row) } });
export const check = (row: PageRow | undefined): Action => ({ check: { selector: refOf(row) } });
export const fill = (row: PageRow | undefined, text = ""): Action => ({ fill: { selector: refOf(row), text } });
export const type = (row: PageRow | undefined, text = ""): Action => ({ type: { selector: refOf(row), text } });
export const select = (row: PageRow | undefined, ...values: string[]): Action => ({
  select: { selector: refOf(row), values },
});
export const wait = (ms: number): Action => ({ wait: { ms } });

export const submit = ({ rows }: Turn): Action =>
  click(rows.findLast((row) => row.ref && /^(Submit|Login)$/.test(row.name)));

/** Fills the page's last text boxes with these answers, and submits. */
export function answer(turn: Turn, ...answers: (string | undefined)[]): Action[] {
  const boxes = withRole(turn, "textbox").slice(-answers.length);
  return [...answers.map((text, index) => fill(boxes[index], text)), submit(turn)];
}
