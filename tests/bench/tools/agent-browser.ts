import type { Page } from "../sites/pages.ts";
import { type AgentBrowserCli, openAgentBrowserCli, prepareAgentBrowser } from "./agent-browser-cli.ts";
import { agentBrowserSession } from "./agent-browser-session.ts";
import { packageVersion, readSource } from "./peer.ts";
import type { Session } from "./session.ts";
import type { PageText, Programs, Reading, Tool } from "./tool.ts";

export const AGENT_BROWSER_NAME = "agent-browser";
export const FRESH_CONTEXT: string[] = ["window", "new"];

export function startAgentBrowser(programs: Programs): Promise<Tool> {
  prepareAgentBrowser();
  const running = new AsyncDisposableStack();
  // A daemon runs one command at a time, so reads side by side each need their own.
  const idle: AgentBrowserCli[] = [];
  const take = (): AgentBrowserCli => idle.pop() ?? running.use(openAgentBrowserCli(programs.chromium));
  const release = async (cli: AgentBrowserCli): Promise<void> => {
    await cli.run("tab", "close");
    idle.push(cli);
  };
  const openBy = async (command: string[]): Promise<Session> => {
    const cli = take();
    await cli.run(...command);
    return agentBrowserSession(cli, () => release(cli));
  };
  return Promise.resolve({
    name: AGENT_BROWSER_NAME,
    version: packageVersion("agent-browser"),
    async read(url: string, page: Page): Promise<Reading> {
      const cli = take();
      const { result } = await cli.batch<{ result: PageText }>([
        FRESH_CONTEXT,
        ["open", url],
        ["eval", readSource(page)],
      ]);
      return { ...result, release: () => release(cli) };
    },
    // Downloads only arrive in a daemon's first context, which the session has to itself meanwhile.
    openSession: () => openBy(["tab", "new"]),
    openFreshSession: () => openBy(FRESH_CONTEXT),
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  });
}
