import type { Row } from "../report.ts";
import type { Page } from "../sites/pages.ts";
import type { Sites } from "../sites/sites.ts";
import type { Target } from "../targets.ts";
import type { Session } from "../tools/session.ts";

/** Only `run` is timed. `turn` counts from 0, and makes each turn's effect differ from the last one's. */
export interface Trial {
  name: string;
  /** Timed turns in a round, for a slow command. */
  turns?: number;
  needs?: "markdown";
  goal?(row: Row): Target;
  prepare?(session: Session, turn: number): Promise<unknown>;
  run(session: Session, turn: number, sites: Sites): Promise<unknown>;
  /** Defaults to what `run` returned. */
  observe?(session: Session, result: unknown): Promise<string>;
  expected(turn: number): string;
}

export interface Stage {
  page: Page;
  setUp?(session: Session): Promise<void>;
  /** They share one page, in this order. */
  trials: Trial[];
}
