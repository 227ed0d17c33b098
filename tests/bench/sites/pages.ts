// The pages that are read: documents of several sizes, small apps and one heavy app.

export interface Page {
  path: string;
  /** For a page that renders after its load event: selectors that all match once it has. Only the peers get these. */
  renderedWhen: string[];
}

export function staticPage(name: string): Page {
  return { path: `/${name}.html`, renderedWhen: [] };
}

export function pythonDoc(name: string): Page {
  return staticPage(`python/${name}`);
}

export function todoApp(name: string): Page {
  // Every app fetches its sidebar, and some draw their own heading.
  return { path: `/todomvc/examples/${name}/index.html`, renderedWhen: ["aside.learn", "#header h1"] };
}

export const FORM_PAGE: Page = staticPage("tasks/quote");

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

/** Picked blind: those a sixth, a half and five sixths of the way through each package's pages, by name. */
export const SAMPLED_PAGES: readonly Page[] = [
  staticPage("git/git-commit-tree"),
  staticPage("sqlite/cpu"),
  // The next after backbone_require, whose own scripts race, so that it does not always show the same text.
  todoApp("batman"),
  staticPage("postgresql/database-roles"),
  staticPage("git/git-pack-refs"),
  staticPage("sqlite/lang_dropview"),
  todoApp("knockback"),
  staticPage("postgresql/pageinspect"),
  staticPage("git/gitcvs-migration"),
  staticPage("sqlite/sqlar"),
  todoApp("somajs_require"),
  staticPage("postgresql/sql-droptsconfig"),
];

/** Each has its text only after frames, an intersection or an image. */
export const LATE_PAGES: readonly Page[] = ["frames", "first-frame", "intersection", "lazy-list", "image"].map(
  (name) => ({ path: `/late/${name}.html`, renderedWhen: [".drawn"] }),
);
