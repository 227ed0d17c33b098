// The commands that the tools share. Selectors are CSS.

import type { Page } from "../sites/pages.ts";

/** A file that has wholly arrived, in memory or on disk. Getting its bytes is left off the clock. */
export type Delivered = () => Uint8Array;

export interface Session extends AsyncDisposable {
  /** Returns once `page` has rendered. */
  navigate(url: string, page: Page): Promise<void>;
  click(selector: string): Promise<unknown>;
  fill(selector: string, text: string): Promise<unknown>;
  /** Key by key. */
  type(selector: string, text: string): Promise<unknown>;
  /** Goes to whatever has the focus. */
  press(key: string): Promise<unknown>;
  hover(selector: string): Promise<unknown>;
  check(selector: string): Promise<unknown>;
  select(selector: string, value: string): Promise<unknown>;
  text(selector: string): Promise<string>;
  /** `expression` must give a string, or the promise of one. */
  evaluate(expression: string): Promise<string>;
  /** A PNG. */
  screenshot(fullPage: boolean): Promise<Delivered>;
  /** With backgrounds. */
  pdf(): Promise<Delivered>;
  /** Clicks, and waits for the file. */
  download(selector: string): Promise<Delivered>;
  upload(selector: string, path: string): Promise<unknown>;
  /** The whole page, as a model would get it. The floor has none. */
  snapshot?(): Promise<string>;
  /** The whole page. The floor has none. */
  markdown?(): Promise<string>;
}

export function inMemory(bytes: Uint8Array): Delivered {
  return () => bytes;
}
