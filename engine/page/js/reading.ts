// The functions that reading a page needs.
import { nextChange, nextFrame, nextIdle } from "./changes";
import { closedHosts, content, presence } from "./content";
import { noteClosedRoots } from "./dom";
import { foreignFrames } from "./frame_content";

export const reading = {
  closedHosts,
  content,
  foreignFrames,
  nextChange,
  nextFrame,
  nextIdle,
  noteClosedRoots: (_: unknown, ...roots: ShadowRoot[]): void => noteClosedRoots(roots),
  presence,
};
