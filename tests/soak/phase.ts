export interface Options {
  minutes: number;
  seed: number;
  /** The hostile pages to use. */
  pages: string[];
  /** How long each is left open in the hostile phase. */
  holdMs: number;
}

/** Rows of cells, the header first. */
export type Table = string[][];

export type Phase = (options: Options) => Promise<{ tables: Table[]; violations: string[] }>;

export const figure = (value: number, digits = 0): string =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export function progress(text: string): void {
  console.error(`soak: ${text}`);
}
