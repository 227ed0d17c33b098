import type { Report } from "../report.ts";
import type { Sites } from "../sites/sites.ts";
import type { Programs, Tool } from "../tools/tool.ts";

export interface Bench {
  sites: Sites;
  /** Started for this suite alone. */
  tools: Tool[];
  rounds: number;
  programs: Programs;
}

export type Suite = (bench: Bench) => Promise<Report>;
