import type { Page } from "../sites/pages.ts";
import type { Sites } from "../sites/sites.ts";
import type { Session } from "../tools/session.ts";
import type { Tool } from "../tools/tool.ts";

export interface OpenPage {
  /** The tool's. */
  name: string;
  session: Session;
}

/** Opens `page` in a session of each tool, until `open` is disposed of. */
export async function openInEach(
  tools: Tool[],
  sites: Sites,
  page: Page,
  open: AsyncDisposableStack,
): Promise<OpenPage[]> {
  const pages: OpenPage[] = [];
  for (const tool of tools) {
    const session = open.use(await tool.openSession());
    await session.navigate(sites.onNewSite(page.path), page);
    pages.push({ name: tool.name, session });
  }
  return pages;
}
