// What a frame shows. One of another origin is closed to this script, so a first walk notes it, C++ reads it, and a
// second walk puts its text in place.
import { boxOf } from "./native";
import type { Rendered } from "./walk";

/** Trackers are smaller than any frame that can show a word. */
const MIN_FRAME_PIXELS = 10;

let noted: Element[] = [];
let textOfForeign: ((frame: Element) => string) | undefined;

function canBeSeen({ element, style }: Rendered): boolean {
  const { width, height, right, bottom } = boxOf(element);
  const isTiny = Math.min(width, height, element.clientWidth, element.clientHeight) < MIN_FRAME_PIXELS;
  const isBeyondPage = bottom + scrollY <= 0 || (right + scrollX <= 0 && style.direction === "ltr");
  const isPutAway = isBeyondPage && /absolute|fixed/.test(style.position);
  return style.visibility === "visible" && !isTiny && !isPutAway;
}

/** The top element of a visible frame of this origin, or else the text to stand in the frame's place. */
export function frameContent(frame: Rendered): Element | string {
  if (!canBeSeen(frame)) return "";
  const content = (frame.element as HTMLIFrameElement).contentDocument;
  if (!content) return textOfForeign?.(frame.element) ?? "";
  return Reflect.get(Document.prototype, "documentElement", content) ?? "";
}

export interface AcrossFrames {
  /** Empty for the first walk, and then what C++ read in each of `foreignFrames()`. Absent to leave them out. */
  frameTexts?: string[];
}

export function walkAcrossFrames({ frameTexts }: AcrossFrames, walk: () => string): { text: string; frames: number } {
  const met = new Set<Element>();
  const texts = new Map(frameTexts?.map((text, index) => [noted[index], text]));
  textOfForeign = (frame): string => {
    met.add(frame);
    return texts.get(frame) ?? "";
  };
  try {
    const text = walk();
    if (frameTexts?.length === 0) noted = [...met];
    return { text, frames: met.size };
  } finally {
    textOfForeign = undefined;
  }
}

export function foreignFrames(limit: number): Element[] {
  return noted.slice(0, limit);
}
