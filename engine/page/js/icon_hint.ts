// What an unlabelled icon may stand for, going by how its author named things.
import { attributeOf, firstElementOf } from "./native";

const FILE_NAME = /([a-z][\w-]{1,29})\.(?:png|svg|gif|jpe?g|webp)\b/i;
const PLAIN_WORD = /^[a-z][a-z_-]{2,29}$/i;

/** The name of its picture's file, or else its last class or its id. */
export function iconHint(element: Element): string | undefined {
  const inner = firstElementOf(element);
  for (const part of inner ? [inner, element] : [element]) {
    const { content, backgroundImage } = getComputedStyle(part);
    const file = FILE_NAME.exec(`${attributeOf(part, "src")} ${content} ${backgroundImage}`.slice(0, 2000))?.[1];
    const words = `${attributeOf(part, "id") ?? ""} ${attributeOf(part, "class") ?? ""}`.split(/\s+/);
    const hint = file ?? words.findLast((word) => PLAIN_WORD.test(word));
    if (hint) return hint;
  }
  return undefined;
}
