// The command line, from a process's start to its exit.

import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { agentBrowserRead, type ReadOnce, rawCdpRead, scriptRead } from "../cli/one-shot.ts";
import type { Report, Row } from "../report.ts";
import { measureInRounds, medianOf, timed } from "../rounds.ts";
import { FORM_PAGE, type Page, SAMPLED_PAGES } from "../sites/pages.ts";
import { twiceIfFloorAllows } from "../targets.ts";
import { TextCheck } from "../text-check.ts";
import { AGENT_BROWSER_NAME, FRESH_CONTEXT } from "../tools/agent-browser.ts";
import { openAgentBrowserCli } from "../tools/agent-browser-cli.ts";
import type { Browserd } from "../tools/browserd.ts";
import { readSource } from "../tools/peer.ts";
import { playwrightOptions } from "../tools/playwright.ts";
import { puppeteerOptions } from "../tools/puppeteer.ts";
import { referenceTexts } from "../tools/reference.ts";
import { startShell } from "../tools/shell.ts";
import { FLOOR_NAME, OUR_NAME, type PageText, PLAYWRIGHT_NAME, type Tool } from "../tools/tool.ts";
import type { Bench } from "./suite.ts";

const READ_PAGES: readonly Page[] = SAMPLED_PAGES.slice(0, 3);
const PAUSE_MS = 150;
const TOWN = "Oslo";

export async function cliSuite({ sites, tools, rounds, programs }: Bench): Promise<Report> {
  const expected = await referenceTexts(programs, sites, READ_PAGES);
  const check = new TextCheck(expected.set(FORM_PAGE.path, `Quoted for ${TOWN}//Standard`));
  using dataDir = mkdtempDisposableSync(join(tmpdir(), "browserd-cli-"));
  await using shell = startShell();
  await using agentBrowser = openAgentBrowserCli(programs.chromium);
  const address = (tools.find(({ name }) => name === OUR_NAME) as Browserd | undefined)?.address ?? "";

  const measure = (
    label: string,
    pages: readonly Page[],
    ways: Record<string, ReadOnce>,
    after?: (tool: Tool) => Promise<unknown>,
  ): Promise<Row> => {
    const take = (tool: Tool): Promise<number> => {
      const unread = pages.values();
      return medianOf(pages.length, async () => {
        const page = unread.next().value as Page;
        await sleep(PAUSE_MS);
        const { ms, result } = await timed(() => (ways[tool.name] as ReadOnce)(sites.onNewSite(page.path), page));
        await after?.(tool);
        check.compare(tool.name, page.path, { text: result, truncated: false });
        return ms;
      });
    };
    return measureInRounds(
      { label, better: "lower", pauseMs: 0, take },
      tools.filter(({ name }) => name in ways),
      rounds,
    );
  };
  const closeWindow = async ({ name }: Tool): Promise<unknown> =>
    name === AGENT_BROWSER_NAME && (await agentBrowser.run("tab", "close"));

  const serverFlags = [
    "--chromium",
    programs.chromium,
    "--data-dir",
    dataDir.path,
    "--allow-private-host",
    "127.0.0.0/8",
  ];
  const oneShot = await measure("one-shot read, ms", READ_PAGES, {
    [OUR_NAME]: (url) => shell.run([programs.browserd, "read", url, ...serverFlags]),
    [PLAYWRIGHT_NAME]: scriptRead(shell, "playwright-core", "chromium", playwrightOptions(programs)),
    Puppeteer: scriptRead(shell, "puppeteer-core", "default", puppeteerOptions(programs)),
    [AGENT_BROWSER_NAME]: agentBrowserRead(agentBrowser),
    [FLOOR_NAME]: rawCdpRead(programs.chromium),
  });

  await sleep(PAUSE_MS);
  await agentBrowser.run("open", "about:blank");
  const served = await measure(
    "read through a running server, ms",
    READ_PAGES,
    {
      [OUR_NAME]: (url) => shell.run([programs.browserd, "read", url, "--server", address]),
      [AGENT_BROWSER_NAME]: async (url, page) =>
        (await agentBrowser.batch<{ result: PageText }>([FRESH_CONTEXT, ["open", url], ["eval", readSource(page)]]))
          .result.text,
    },
    closeWindow,
  );

  const form = await measure(
    "four commands through a running server, ms",
    [FORM_PAGE, FORM_PAGE, FORM_PAGE],
    {
      async [OUR_NAME](url) {
        const requests = [
          { navigate: { url } },
          { fill: { selector: "[name=town]", text: TOWN } },
          { click: { selector: "button" } },
          { get: { what: "text", selector: "#quote" } },
        ];
        const lines = requests.map((request) => JSON.stringify(request)).join("\n");
        const replies = await shell.run([programs.browserd, "command", "--server", address], lines);
        return JSON.parse(replies.trim().split("\n").at(-1) ?? "").get.text;
      },
      async [AGENT_BROWSER_NAME](url) {
        const commands = [
          ["open", url],
          ["fill", "[name=town]", TOWN],
          ["click", "button"],
          ["wait", "#quote"],
          ["get", "text", "#quote"],
        ];
        return (await agentBrowser.batch<{ text: string }>([FRESH_CONTEXT, ...commands])).text;
      },
    },
    closeWindow,
  );

  return {
    title: "Command line",
    tools,
    rows: [oneShot, served, form],
    targets: [twiceIfFloorAllows(oneShot)],
    notes: [
      `A round is the median of ${READ_PAGES.length} runs, ${PAUSE_MS} ms apart. Every text is checked.`,
      "A one-shot read starts Chromium, prints a page's text and stops Chromium: `browserd read`, a Node script for each library, and agent-browser's batch and close. The floor starts only Chromium.",
      "Through a running server or daemon, each run has a fresh context. The four commands open a form, fill it, send it and get the answer, in one `browserd command` or one batch. The libraries have no such client.",
    ],
    failures: check.failures,
  };
}
