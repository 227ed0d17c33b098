// Each tool's way from nothing to a page's text, and back to nothing.

import type { Page } from "../sites/pages.ts";
import type { AgentBrowserCli } from "../tools/agent-browser-cli.ts";
import { launchCdp } from "../tools/cdp-pipe.ts";
import { openCdpTab } from "../tools/cdp-tab.ts";
import { readSource } from "../tools/peer.ts";
import type { Shell } from "../tools/shell.ts";
import type { PageText } from "../tools/tool.ts";

export type ReadOnce = (url: string, page: Page) => Promise<string>;

/** Plain JavaScript, since stripping types would add to Node's start. `launcher` is an export of `library`. */
export function scriptRead(shell: Shell, library: string, launcher: string, options: object): ReadOnce {
  return (url, page) => {
    const script = `import { ${launcher} as launcher } from ${JSON.stringify(import.meta.resolve(library))};
      const browser = await launcher.launch(${JSON.stringify(options)});
      const tab = await browser.newPage();
      await tab.goto(${JSON.stringify(url)});
      console.log((await tab.evaluate(${JSON.stringify(readSource(page))})).text);
      await browser.close();`;
    return shell.run([process.execPath, "--input-type=module", "--eval", script]);
  };
}

export function agentBrowserRead(cli: AgentBrowserCli): ReadOnce {
  return async (url, page) => {
    const { result } = await cli.batch<{ result: PageText }>([
      ["open", url],
      ["eval", readSource(page)],
    ]);
    await cli.run("close");
    return result.text;
  };
}

export function rawCdpRead(chromium: string): ReadOnce {
  return async (url, page) => {
    await using cdp = launchCdp(chromium);
    const tab = await openCdpTab(cdp);
    await tab.goto(url);
    return (await tab.evaluate<PageText>(readSource(page))).text;
  };
}
