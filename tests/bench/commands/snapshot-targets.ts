import { type Row, singleRow } from "../report.ts";
import { type Target, timesBetter } from "../targets.ts";
import { PLAYWRIGHT_NAME } from "../tools/tool.ts";

/** `sizes` holds each tool's characters. */
export function snapshotTargets(subject: string, time: Row, sizes: Map<string, number>): Target[] {
  const size = singleRow(`snapshot, ${subject}, characters`, sizes, 0);
  return [timesBetter(3, { ...time, against: PLAYWRIGHT_NAME }), timesBetter(2, { ...size, against: PLAYWRIGHT_NAME })];
}
