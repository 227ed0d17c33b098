// Runs in the page's own world, so that its "copy" buttons write to the session's clipboard and not to Chromium's.
import { COPY_EVENT } from "./copy_event";

if (typeof Clipboard === "function") {
  Clipboard.prototype.writeText = async (text: string): Promise<void> => {
    dispatchEvent(new CustomEvent(COPY_EVENT, { detail: String(text) }));
  };
}
