import type { Page } from "../sites/pages.ts";
import { type AgentBrowserCli, openAgentBrowserCli, prepareAgentBrowser } from "./agent-browser-cli.ts";
import { callSource, packageVersion, textOnceRendered } from "./peer.ts";
import type { Programs, Reading, Tool } from "./tool.ts";

export function startAgentBrowser(programs: Programs): Promise<Tool> {
  prepareAgentBrowser();
  const running = new AsyncDisposableStack();
  // A daemon runs one command at a time, so reads side by side each need their own.
  const idle: AgentBrowserCli[] = [];
  return Promise.resolve({
    name: "agent-browser",
    version: packageVersion("agent-browser"),
    async read(url: string, page: Page): Promise<Reading> {
      const cli = idle.pop() ?? running.use(openAgentBrowserCli(programs.chromium));
      // Each new window is a fresh browser context.
      const { result } = await cli.batch<{ result: string }>([
        ["window", "new"],
        ["open", url],
        ["eval", callSource(textOnceRendered, page.renderedWhen)],
      ]);
      return {
        text: result,
        async release(): Promise<void> {
          await cli.run("tab", "close");
          idle.push(cli);
        },
      };
    },
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  });
}
