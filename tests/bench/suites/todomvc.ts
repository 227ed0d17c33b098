// One script over every TodoMVC app: the same interface, built with dozens of frameworks.

import type { Report } from "../report.ts";
import { type TodoApp, todoApps } from "../sites/todo-apps.ts";
import { exerciseApp } from "../todomvc/script.ts";
import { worksWithPlaywright } from "../todomvc/second-opinion.ts";
import { launchPlaywright } from "../tools/playwright.ts";
import { type Bench, skipped, toolsWith } from "./suite.ts";

const TITLE = "TodoMVC";
const REQUIRED_APPS = 10;
const AT_ONCE = 3;

export async function todomvcSuite({ sites, tools, programs }: Bench): Promise<Report> {
  const [browserd] = toolsWith("openCommandStream", tools);
  if (!browserd) return skipped(TITLE);
  await using peer = await launchPlaywright(programs);
  const passed: string[] = [];
  const problems: string[] = [];
  let workOnlyWithPeer = 0;

  const tryApp = async ({ name, path }: TodoApp): Promise<void> => {
    console.error(`trying: ${name}`);
    try {
      await using stream = browserd.openCommandStream();
      await exerciseApp(stream, sites.onNewSite(path));
      passed.push(name);
    } catch (error) {
      const works = await worksWithPlaywright(peer, sites.onNewSite(path));
      if (works) workOnlyWithPeer++;
      problems.push(`${name} (${works ? "WORKS" : "also fails"} with Playwright): ${(error as Error).message}`);
    }
  };
  const apps = todoApps();
  const queue = apps.values();
  const keepTrying = async (): Promise<void> => {
    for (const app of queue) await tryApp(app);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, keepTrying));

  const counts: [label: string, count: number][] = [
    ["Apps tried", apps.length],
    ["Passed", passed.length],
    ["Failed, but work with Playwright", workOnlyWithPeer],
  ];
  return {
    title: TITLE,
    tools: [browserd],
    rows: counts.map(([label, count]) => ({
      label,
      better: "higher",
      digits: 0,
      rounds: new Map([[browserd.name, [count]]]),
    })),
    notes: [
      "One script adds, edits, completes and deletes items by snapshot refs, and checks each step in a fresh snapshot.",
      `Passed: ${passed.toSorted().join(", ")}.`,
      ...problems.toSorted(),
    ],
    failures: passed.length < REQUIRED_APPS ? [`only ${passed.length} apps passed; ${REQUIRED_APPS} must`] : [],
  };
}
