// The floor: what Chromium itself takes, with no checks, no waits for stillness and no guard.

import { launchCdp } from "./cdp-pipe.ts";
import { openCdpTab } from "./cdp-tab.ts";
import { readsInFreshTabs } from "./peer.ts";
import { openRawCdpSession } from "./raw-cdp-session.ts";
import { FLOOR_NAME, type Programs, type Tool } from "./tool.ts";

export async function startRawCdp(programs: Programs): Promise<Tool> {
  const cdp = launchCdp(programs.chromium);
  await cdp.send("Browser.getVersion");
  return {
    name: FLOOR_NAME,
    ...readsInFreshTabs(() => openCdpTab(cdp)),
    openSession: () => openRawCdpSession(cdp),
    [Symbol.asyncDispose]: () => cdp[Symbol.asyncDispose](),
  };
}
