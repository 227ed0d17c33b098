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

export type ToolWith<Ability extends keyof Tool> = Tool & Required<Pick<Tool, Ability>>;

export function toolsWith<Ability extends keyof Tool>(ability: Ability, tools: Tool[]): ToolWith<Ability>[] {
  return tools.filter((tool): tool is ToolWith<Ability> => tool[ability] !== undefined);
}

/** For a suite that none of the chosen tools can run. */
export function skipped(title: string): Report {
  return { title, tools: [], rows: [], notes: ["Skipped: it applies to none of the chosen tools."], failures: [] };
}
