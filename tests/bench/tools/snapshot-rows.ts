// browserd's snapshot as a flat list, in page order.

import { type CommandStream, MAX_SNAPSHOT_CHARS } from "./command-stream.ts";

export interface SnapshotRow {
  role: string;
  name: string;
  ref?: string;
  value?: string;
  states: string[];
  children: SnapshotRow[];
}

function flatten(rows: SnapshotRow[]): SnapshotRow[] {
  return rows.flatMap((row) => [row, ...flatten(row.children)]);
}

export async function snapshotRows(stream: CommandStream): Promise<SnapshotRow[]> {
  const { tree } = await stream.send<{ tree: SnapshotRow[] }>("snapshot", { tree: true, maxChars: MAX_SNAPSHOT_CHARS });
  return flatten(tree);
}
