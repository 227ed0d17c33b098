// The pages that are read: documents of several sizes, small apps and one heavy app.

export interface Page {
  path: string;
  /** For a page that renders after its load event: selectors that all match once it has. Only the peers get these. */
  renderedWhen: string[];
}

export function pythonDoc(name: string): Page {
  return { path: `/python/${name}.html`, renderedWhen: [] };
}

export function todoApp(name: string): Page {
  // Every app fetches its sidebar, and some draw their own heading.
  return { path: `/todomvc/examples/${name}/index.html`, renderedWhen: ["aside.learn", "#header h1"] };
}

export const SWAGGER_UI: Page = { path: "/swagger/index.html", renderedWhen: [".opblock"] };

export const PAGES: readonly Page[] = [
  pythonDoc("tutorial/classes"),
  todoApp("vanillajs"),
  pythonDoc("library/heapq"),
  todoApp("backbone"),
  pythonDoc("library/json"),
  todoApp("react"),
  pythonDoc("howto/sorting"),
  todoApp("angularjs"),
  pythonDoc("library/time"),
  todoApp("vue"),
  pythonDoc("faq/general"),
  SWAGGER_UI,
];
