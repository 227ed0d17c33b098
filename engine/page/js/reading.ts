// The functions that reading a page needs.
import { nextChange, nextFrame, nextIdle } from "./changes";
import { closedHosts, content, presence } from "./content";
import { noteClosedRoots } from "./dom";

export const reading = {
  closedHosts,
  content,
  nextChange,
  nextFrame,
  nextIdle,
  noteClosedRoots: (_: unknown, ...roots: ShadowRoot[]): void => noteClosedRoots(roots),
  presence,
};
