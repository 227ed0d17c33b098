// The controls in Chromium's own accessibility tree.

import type { Browser } from "playwright-core";
import type { Page } from "../sites/pages.ts";
import { VIEWPORT } from "./tool.ts";

export interface Control {
  role: string;
  name: string;
}

/** ARIA's widgets and the links of digital publishing. */
const CONTROL_ROLES: ReadonlySet<string> = new Set(
  `button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio scrollbar searchbox slider
  spinbutton switch tab textbox treeitem doc-backlink doc-biblioref doc-glossref doc-noteref`.split(/\s+/),
);

/** Chromium's own names for controls that ARIA has no role for. */
const ARIA_STAND_INS: Record<string, string> = {
  ColorWell: "textbox",
  Date: "textbox",
  DateTime: "textbox",
  DisclosureTriangle: "button",
  InputTime: "textbox",
};

export async function chromiumControls(browser: Browser, url: string, page: Page): Promise<Control[]> {
  await using tab = await browser.newPage({ viewport: VIEWPORT });
  await tab.goto(url, { waitUntil: "networkidle" });
  for (const selector of page.renderedWhen) await tab.locator(selector).first().waitFor({ state: "attached" });
  const protocol = await tab.context().newCDPSession(tab);
  const { nodes } = await protocol.send("Accessibility.getFullAXTree");
  return nodes.flatMap(({ ignored, role: ownRole, name }) => {
    const role = ARIA_STAND_INS[ownRole?.value] ?? String(ownRole?.value);
    return !ignored && CONTROL_ROLES.has(role) ? [{ role, name: String(name?.value ?? "") }] : [];
  });
}
