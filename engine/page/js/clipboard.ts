// Copy and paste without Chromium's clipboard, which all the sessions of a process would share.
import { focusedElement } from "./dom";
import { isEditable } from "./editing";
import { holdsSecret } from "./legibility";
import { matches } from "./native";

function fire(type: "copy" | "cut" | "paste", clipboardData: DataTransfer): boolean {
  const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
  return (focusedElement() ?? document).dispatchEvent(event);
}

function isWritable(element: Element | null): boolean {
  return !!element && isEditable(element) && matches(element, ":read-write");
}

/** `remove` says that a cut has yet to delete the selection. */
export function copySelection(type: "copy" | "cut"): { text: string; remove: boolean } {
  const focused = focusedElement();
  if (focused && holdsSecret(focused)) return { text: "", remove: false };
  const data = new DataTransfer();
  if (!fire(type, data)) return { text: data.getData("text/plain").slice(0, 1e6), remove: false };
  const text = String(getSelection()).slice(0, 1e6);
  return { text, remove: type === "cut" && text !== "" && isWritable(focused) };
}

/** "handled" if the page took the text itself, and "insert" if it has yet to be put in. */
export function offerPaste(text: string): "handled" | "insert" | "nowhere" {
  const data = new DataTransfer();
  data.setData("text/plain", text);
  if (!fire("paste", data)) return "handled";
  return isWritable(focusedElement()) ? "insert" : "nowhere";
}
