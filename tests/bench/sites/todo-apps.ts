// Every app in the TodoMVC package that has a page to open.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

const EXAMPLES = join(import.meta.dirname, "../node_modules/todomvc/examples");
const ENTRY_PAGES: readonly string[] = ["index.html", "public/index.html", "www/index.html", "web/index.html"];

export interface TodoApp {
  name: string;
  path: string;
}

export function todoApps(): TodoApp[] {
  return readdirSync(EXAMPLES).flatMap((name) => {
    const entry = ENTRY_PAGES.find((page) => existsSync(join(EXAMPLES, name, page)));
    return entry ? [{ name, path: `/todomvc/examples/${name}/${entry}` }] : [];
  });
}
