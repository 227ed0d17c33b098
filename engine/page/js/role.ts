// ARIA roles, explicit and implicit.

import { handlesClicks } from "./listeners";
import { attributeOf, closest, hasAttribute, isHtml, matches, parentElementOf, selectFirst, tagOf } from "./native";

function words(list: string): ReadonlySet<string> {
  return new Set(list.split(/\s+/));
}

/** Roles that a person operates. */
export const CONTROL_ROLES: ReadonlySet<string> = words(`button checkbox combobox link listbox menuitem menuitemcheckbox
  menuitemradio option radio scrollbar searchbox slider spinbutton switch tab textbox treeitem doc-backlink
  doc-biblioref doc-glossref doc-noteref`);

export const CELL_ROLES: ReadonlySet<string> = words("cell columnheader gridcell rowheader");

export const ROLES_NAMED_BY_CONTENT: ReadonlySet<string> =
  words(`button cell checkbox columnheader gridcell heading link
  menuitem menuitemcheckbox menuitemradio option radio rowheader switch tab term tooltip treeitem doc-backlink
  doc-biblioref doc-glossref doc-noteref`);

/** Containers whose content is no part of an ancestor's name. */
export const ROLES_OUTSIDE_NAMES: ReadonlySet<string> = words(`alert alertdialog application article banner blockquote
  combobox complementary contentinfo dialog document feed figure form grid group img listbox log main marquee menu
  menubar navigation note radiogroup search separator status table tablist tabpanel timer toolbar tree treegrid`);

const OTHER_ROLES: ReadonlySet<string> = words(`caption code definition deletion emphasis insertion list listitem mark
  math meter paragraph progressbar region row rowgroup strong subscript superscript time`);

const ROLE_SYNONYMS: ReadonlyMap<string, string> = new Map([
  ["image", "img"],
  ["directory", "list"],
  ["presentation", "none"],
  ["none", "none"],
  ["generic", "generic"],
]);

const ROLE_FOR_TAG: ReadonlyMap<string, string> = new Map(
  Object.entries({
    address: "group",
    article: "article",
    aside: "complementary",
    blockquote: "blockquote",
    button: "button",
    caption: "caption",
    code: "code",
    dd: "definition",
    del: "deletion",
    details: "group",
    dfn: "term",
    dialog: "dialog",
    dt: "term",
    em: "emphasis",
    fieldset: "group",
    figure: "figure",
    form: "form",
    frame: "iframe",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
    hr: "separator",
    iframe: "iframe",
    ins: "insertion",
    li: "listitem",
    main: "main",
    mark: "mark",
    math: "math",
    menu: "list",
    meter: "meter",
    nav: "navigation",
    ol: "list",
    optgroup: "group",
    option: "option",
    output: "status",
    p: "paragraph",
    progress: "progressbar",
    search: "search",
    strong: "strong",
    sub: "subscript",
    sup: "superscript",
    table: "table",
    tbody: "rowgroup",
    textarea: "textbox",
    tfoot: "rowgroup",
    thead: "rowgroup",
    time: "time",
    tr: "row",
    ul: "list",
  }),
);

const ROLE_FOR_INPUT: ReadonlyMap<string, string> = new Map(
  Object.entries({
    button: "button",
    checkbox: "checkbox",
    file: "button",
    hidden: "",
    image: "button",
    number: "spinbutton",
    radio: "radio",
    range: "slider",
    reset: "button",
    search: "searchbox",
    submit: "button",
  }),
);

const CANNOT_BE_PRESENTATIONAL = `a[href], button, input, select, textarea, summary, [tabindex], [contenteditable],
  [aria-label], [aria-labelledby], [aria-describedby]`;
const NAMED_BY_AUTHOR = "[aria-label], [aria-labelledby], [title]";

/** The empty string stands for no role and for `generic`. */
export function roleOf(element: Element): string {
  const tag = tagOf(element);
  const declared = attributeOf(element, "role");
  const role = declared && tag !== "iframe" && tag !== "frame" ? firstKnownRole(declared) : "";
  if (role === "generic" || (role === "none" && !matches(element, CANNOT_BE_PRESENTATIONAL))) return "";
  if (role && role !== "none") return role;
  const implicit = implicitRole(element, tag);
  return !CONTROL_ROLES.has(implicit) && isEditingHost(element) ? "textbox" : implicit;
}

/** Whether the element is the outermost one of a rich-text editor. */
export function isEditingHost(element: Element): boolean {
  if (!hasAttribute(element, "contenteditable") || !isHtml(element) || !matches(element, ":read-write")) return false;
  const parent = parentElementOf(element);
  return !parent || !matches(parent, ":read-write");
}

function firstKnownRole(declared: string): string {
  for (const token of declared.toLowerCase().split(/\s+/)) {
    const isKnown = [CONTROL_ROLES, ROLES_NAMED_BY_CONTENT, ROLES_OUTSIDE_NAMES, OTHER_ROLES].some((roles) =>
      roles.has(token),
    );
    const role = isKnown || /^(?:doc|graphics)-[a-z]{1,20}$/.test(token) ? token : ROLE_SYNONYMS.get(token);
    if (role) return role;
  }
  return "";
}

function implicitRole(element: Element, tag: string): string {
  switch (tag) {
    case "a":
    case "area":
      return hasAttribute(element, "href") || hasAttribute(element, "xlink:href") || handlesClicks(element)
        ? "link"
        : "";
    case "input":
      return inputRole(element as HTMLInputElement);
    case "select": {
      const { multiple, size } = element as HTMLSelectElement;
      return size > 1 || (multiple && size !== 1) ? "listbox" : "combobox";
    }
    case "summary":
      return matches(element, "details > summary:first-of-type") ? "button" : "";
    case "img":
      return attributeOf(element, "alt") === "" && !matches(element, NAMED_BY_AUTHOR) ? "" : "img";
    case "svg":
      return selectFirst(element, "a, text, foreignObject, [role], [tabindex]") ? "" : "img";
    case "section":
      return matches(element, NAMED_BY_AUTHOR) ? "region" : "";
    case "header":
    case "footer":
      if (closest(element, "article, aside, main, nav, section, [role=main], [role=article]")) return "";
      return tag === "header" ? "banner" : "contentinfo";
    case "td":
    case "th":
      return cellRole(element, tag);
    default:
      return ROLE_FOR_TAG.get(tag) ?? "";
  }
}

function inputRole(input: HTMLInputElement): string {
  const role = ROLE_FOR_INPUT.get(input.type) ?? "textbox";
  return input.list && role !== "slider" ? "combobox" : role;
}

function cellRole(cell: Element, tag: string): string {
  const table = closest(cell, "table");
  const tableRole = table && attributeOf(table, "role");
  if (tableRole === "presentation" || tableRole === "none") return "";
  if (tag === "td") return tableRole === "grid" || tableRole === "treegrid" ? "gridcell" : "cell";
  const scope = attributeOf(cell, "scope");
  if (scope) return scope.startsWith("row") ? "rowheader" : "columnheader";
  const isBesideData = [cell.nextElementSibling, cell.previousElementSibling].some(
    (other) => other && tagOf(other) === "td" && other.hasChildNodes(),
  );
  return isBesideData && !closest(cell, "thead") ? "rowheader" : "columnheader";
}
