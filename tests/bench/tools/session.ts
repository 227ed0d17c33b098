// The commands that browserd and Playwright share. Selectors are CSS.

import type { Page } from "../sites/pages.ts";

export interface Session extends AsyncDisposable {
  /** Returns once `page` has rendered. */
  navigate(url: string, page: Page): Promise<void>;
  click(selector: string): Promise<unknown>;
  fill(selector: string, text: string): Promise<unknown>;
  type(selector: string, text: string): Promise<unknown>;
  /** Goes to whatever has the focus. */
  press(key: string): Promise<unknown>;
  hover(selector: string): Promise<unknown>;
  check(selector: string): Promise<unknown>;
  select(selector: string, value: string): Promise<unknown>;
  text(selector: string): Promise<string>;
  /** `expression` must give a string. */
  evaluate(expression: string): Promise<string>;
  /** A PNG of the viewport. */
  screenshot(): Promise<Buffer>;
  /** The whole page with refs, as a model would get it. */
  snapshot(): Promise<string>;
}
