// Runs in the page's own world, to keep it from what all of a Chromium's pages share.
import { limitConsole } from "./console_limit";
import { COPY_EVENT } from "./copy_event";

limitConsole();

// Its "copy" buttons write to the session's clipboard.
if (typeof Clipboard === "function") {
  Clipboard.prototype.writeText = async (text: string): Promise<void> => {
    dispatchEvent(new CustomEvent(COPY_EVENT, { detail: String(text) }));
  };
}
