// The same steps through Playwright and TodoMVC's own selectors, to tell a broken app from a fault of ours.

import type { Browser, Locator } from "playwright-core";
import { VIEWPORT } from "../tools/tool.ts";

const STEP_TIMEOUT_MS = 3000;

export async function worksWithPlaywright(browser: Browser, url: string): Promise<boolean> {
  await using tab = await browser.newPage({ viewport: VIEWPORT });
  const item = (title: string): Locator => tab.locator("#todo-list li", { hasText: title });
  const expectLeft = (count: number): Promise<void> => tab.locator("#todo-count", { hasText: String(count) }).waitFor();
  try {
    await tab.goto(url, { waitUntil: "networkidle" });
    tab.setDefaultTimeout(STEP_TIMEOUT_MS);
    for (const [index, title] of ["Buy milk", "Walk the dog", "Pay the rent"].entries()) {
      await tab.locator("input#new-todo").pressSequentially(title);
      await tab.keyboard.press("Enter");
      await expectLeft(index + 1);
    }
    await item("Walk the dog").locator("label").dblclick();
    await tab.locator("#todo-list .edit:visible").fill("Feed the cat");
    await tab.keyboard.press("Enter");
    await item("Buy milk").locator(".toggle").check();
    await expectLeft(2);
    await item("Feed the cat").hover();
    await item("Feed the cat").locator(".destroy").click();
    await expectLeft(1);
    return true;
  } catch {
    return false;
  }
}
