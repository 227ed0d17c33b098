// What browserd tells a model in one request, parsed.

import { type ChatRequest, messageTexts } from "./chat-server.ts";

export interface PageRow {
  depth: number;
  /** "text" for plain text, which is then the name. */
  role: string;
  name: string;
  /** Such as "@e7", or empty. */
  ref: string;
  states: string;
  value: string;
}

export interface Turn {
  task: string;
  /** One line for each action so far. */
  steps: string[];
  rows: PageRow[];
}

const ELEMENT = /^(\w+)(?: "((?:[^"\\]|\\.)*)")?(?: (@e\d+))?(?: \[(.*?)\])?(?: <.*?>)?(?:: (.*))?$/;

function parseRow(line: string): PageRow {
  const text = line.trimStart();
  const depth = line.length - text.length;
  const [, role, name = "", ref = "", states = "", value = ""] = ELEMENT.exec(text) ?? [];
  if (!role) return { depth, role: "text", name: text.slice(1, -1), ref, states, value };
  return { depth, role, name: name.replace(/\\(.)/g, "$1"), ref, states, value };
}

export function parseTurn(request: ChatRequest): Turn {
  const text = messageTexts(request).at(-1) ?? "";
  const [beforePage = ""] = text.split("\n<page-");
  const page = /^Title: .*\n([\s\S]*)\n<\/page-/m.exec(text)?.[1] ?? "";
  return {
    task: /^Task: (.*)$/m.exec(text)?.[1] ?? "",
    steps: beforePage.split("\n").filter((line) => line.startsWith("- ")),
    rows: page.split("\n").filter(Boolean).map(parseRow),
  };
}
