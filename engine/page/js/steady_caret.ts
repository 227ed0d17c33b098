// A blinking caret makes an idle page draw twice a second, which is most of what a waiting session costs.
import { activeElementOf, matches, openRootOf } from "./native";

let steadying: Animation | undefined;

/** An animation that has already ended changes nothing in the document, and is no style that a page could overwrite. */
function steady(): void {
  steadying?.cancel();
  const focused = activeElementOf(document);
  const mayHaveCaret = focused && (matches(focused, ":read-write") || openRootOf(focused));
  steadying = mayHaveCaret
    ? Element.prototype.animate.call(focused, { caretAnimation: ["manual", "manual"] }, { fill: "forwards" })
    : undefined;
}

export function keepCaretSteady(): void {
  steady();
  addEventListener("focusin", steady, { capture: true });
}
