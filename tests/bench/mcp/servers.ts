// The two MCP servers as a host starts them: over stdio, behind the official SDK's client.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import type { Page } from "../sites/pages.ts";
import { packageVersion, readSource } from "../tools/peer.ts";
import { OUR_NAME, type Programs, VIEWPORT } from "../tools/tool.ts";

const PLAYWRIGHT_MCP = join(import.meta.dirname, "../node_modules/@playwright/mcp/cli.js");

/** Each action gives all the text that it returned. */
export interface McpServer extends AsyncDisposable {
  name: string;
  version?: string;
  toolListChars: number;
  /** Opens the page and shows it, with refs. */
  navigate(url: string): Promise<string>;
  fill(ref: string, text: string): Promise<string>;
  click(ref: string): Promise<string>;
  snapshot(): Promise<string>;
  /** Opens the page and gives its text. */
  read(url: string, page: Page): Promise<string>;
}

interface Connection extends AsyncDisposable {
  toolListChars: number;
  call(name: string, input?: Record<string, string>): Promise<string>;
}

async function connect(command: string, args: (folder: string) => string[]): Promise<Connection> {
  const folder = mkdtempSync(join(tmpdir(), "browserd-mcp-"));
  const client = new Client({ name: "browserd-bench", version: "1" });
  await client.connect(new StdioClientTransport({ command, args: args(folder), cwd: folder }));
  return {
    toolListChars: JSON.stringify((await client.listTools()).tools).length,
    async call(name, input = {}) {
      const { content, isError } = (await client.callTool({ name, arguments: input })) as CallToolResult;
      const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
      if (isError) throw new Error(`${name} failed: ${text}`);
      return text;
    },
    async [Symbol.asyncDispose]() {
      await client.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export async function startBrowserdMcp({ browserd, chromium }: Programs): Promise<McpServer> {
  const flags = ["--chromium", chromium, "--allow-private-host", "127.0.0.0/8"];
  const { call, ...connection } = await connect(browserd, (folder) => ["mcp", "--data-dir", folder, ...flags]);
  return {
    ...connection,
    name: OUR_NAME,
    navigate: (url) => call("browser_navigate", { url }),
    fill: (selector, text) => call("browser_fill", { selector, text }),
    click: (selector) => call("browser_click", { selector }),
    snapshot: () => call("browser_snapshot"),
    read: (url) => call("browser_read", { url, format: "text" }),
  };
}

export async function startPlaywrightMcp({ chromium }: Programs, moreFlags: string[] = []): Promise<McpServer> {
  const flags = ["--headless", "--isolated", "--sandbox", "--executable-path", chromium, ...moreFlags];
  const size = `${VIEWPORT.width}x${VIEWPORT.height}`;
  const { call, ...connection } = await connect(process.execPath, () => [
    PLAYWRIGHT_MCP,
    "--viewport-size",
    size,
    ...flags,
  ]);
  return {
    ...connection,
    name: "Playwright MCP",
    version: packageVersion("@playwright/mcp"),
    // Its navigate only names a file that holds the snapshot.
    navigate: async (url) => (await call("browser_navigate", { url })) + (await call("browser_snapshot")),
    fill: (target, text) => call("browser_type", { target, text }),
    click: (target) => call("browser_click", { target }),
    async read(url: string, page: Page): Promise<string> {
      await call("browser_navigate", { url });
      return await call("browser_evaluate", { function: `() => ${readSource(page)}` });
    },
    snapshot: () => call("browser_snapshot"),
  };
}

/** The ref of the first element that a line such as `button "Go"` starts with, in either server's snapshot. */
export function refOf(snapshot: string, element: string): string {
  const line = snapshot.split("\n").find((candidate) => candidate.includes(element)) ?? "";
  const [, ours, theirs] = /(@e\d+)|\[ref=(\w+)\]/.exec(line) ?? [];
  const ref = ours ?? theirs;
  if (!ref) throw new Error(`the snapshot has no ${element}`);
  return ref;
}
