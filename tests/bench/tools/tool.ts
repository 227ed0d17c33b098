// What a suite needs from browserd or a peer.

import type { Page } from "../sites/pages.ts";
import type { CommandStream } from "./command-stream.ts";
import type { Session } from "./session.ts";

export const OUR_NAME = "browserd";
export const PLAYWRIGHT_NAME = "Playwright";
export const FLOOR_NAME = "Raw CDP";

/** browserd's default, given to the peers so that pages lay out alike. */
export const VIEWPORT: { width: number; height: number } = { width: 1280, height: 720 };

export interface Programs {
  browserd: string;
  chromium: string;
  /** A Python that has browser-use. Only the tasks suite needs one. */
  browserUsePython?: string;
}

/** Where Read cuts a text. The peers cut theirs there too. */
export const READ_CAP_CHARS = 100_000;

export interface PageText {
  text: string;
  truncated: boolean;
}

export interface Reading extends PageText {
  /** Closes the context. Left out of latency, because a caller already has the text. */
  release(): Promise<void>;
}

export interface Tool extends AsyncDisposable {
  name: string;
  version?: string;
  /** The process that all of its Chromium descends from. */
  pid?: number;
  /** Reads `url` in a fresh browser context. */
  read(url: string, page: Page): Promise<Reading>;
  /** Makes the next read's context now. Absent for a tool that does so by itself, or cannot. */
  prepareRead?(): Promise<void>;
  /** A blank page in a fresh browser context. */
  openSession(): Promise<Session>;
  /** For a tool whose `openSession` cannot give a fresh context without losing a command. */
  openFreshSession?(): Promise<Session>;
  /** Only browserd has one. */
  openCommandStream?(): CommandStream;
  /** For a tool that is a process of its own: that process's peak, without Chromium. */
  peakResidentBytes?(): number;
}

export type StartTool = (programs: Programs) => Promise<Tool>;
