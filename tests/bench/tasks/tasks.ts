// The tasks, and the steps that the scripted model takes for each, whichever tool asks.

import { join } from "node:path";
import { servePages } from "../sites/folder-server.ts";
import type { Sites } from "../sites/sites.ts";

/** `label` is what a person would call the element. */
export type Step =
  | { action: "click"; label: string }
  | { action: "fill" | "select"; label: string; text: string }
  | { action: "press"; key: string };

export interface ScriptedTask {
  name: string;
  words: string;
  url: string;
  steps: Step[];
  /** On the page only once every step has worked. The script answers with it only if the tool shows it. */
  outcome: RegExp;
}

export async function scriptedTasks(sites: Sites): Promise<[fiveSteps: ScriptedTask, ...others: ScriptedTask[]]> {
  const newTodo = "What needs to be done?";
  return [
    {
      name: "Form",
      words: "Get a quote for sending 12 kilos to Leeds by Express, insured.",
      url: `${await servePages(join(import.meta.dirname, "pages"))}/quote.html`,
      steps: [
        { action: "fill", label: "Town", text: "Leeds" },
        { action: "fill", label: "Kilos", text: "12" },
        { action: "select", label: "Speed", text: "Express" },
        { action: "click", label: "Insured" },
        { action: "click", label: "Show quote" },
      ],
      outcome: /Quoted for Leeds\/12\/Express\/on/,
    },
    {
      name: "TodoMVC",
      words: "Add Buy milk and Walk the dog to the list, and read it back.",
      url: sites.onNewSite("/todomvc/examples/backbone/index.html"),
      steps: ["Buy milk", "Walk the dog"].flatMap((text): Step[] => [
        { action: "fill", label: newTodo, text },
        { action: "press", key: "Enter" },
      ]),
      outcome: /Buy milk.*Walk the dog.*items left/s,
    },
    {
      name: "Python docs",
      words: "Go to Library Reference and then Built-in Functions, and say what the page begins with.",
      url: sites.onNewSite("/python/index.html"),
      steps: [
        { action: "click", label: "Library Reference" },
        { action: "click", label: "Built-in Functions" },
      ],
      outcome: /The Python interpreter has a number of functions and types built into it/,
    },
  ];
}
