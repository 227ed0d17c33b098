// How a peer's user gets markdown: the page's HTML, through Turndown.

import TurndownService from "turndown";

const converter = new TurndownService({ headingStyle: "atx", codeBlockStyle: "fenced" }).remove(["script", "style"]);

export async function markdownThrough(evaluate: (expression: string) => Promise<unknown>): Promise<string> {
  return converter.turndown((await evaluate("document.body.innerHTML")) as string);
}
