// The only ways that text gets onto the page. Titles, addresses and actions come from sites, so none is ever markup.

/** Characters that would reorder the text around them are shown as a mark instead. */
function plain(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Leaves the same text alone, so that a screen reader does not repeat it. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== plain(text)) element.textContent = plain(text);
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.map((child) => (typeof child === "string" ? plain(child) : child)));
  return element;
}

export function button(className: string, onClick: () => void, ...children: (Node | string)[]): HTMLButtonElement {
  const element = make("button", className, ...children);
  element.addEventListener("click", onClick);
  return element;
}

/** Keeps one child for each item. An item that stays keeps its element, and so the focus. */
export function syncList<Item>(
  list: HTMLElement,
  items: Item[],
  keyOf: (item: Item) => string,
  create: (item: Item) => HTMLElement,
  update: (element: HTMLElement, item: Item) => void,
): void {
  const stale = new Map([...(list.children as Iterable<HTMLElement>)].map((child) => [child.dataset.key, child]));
  for (const item of items) {
    const element = stale.get(keyOf(item)) ?? list.appendChild(create(item));
    element.dataset.key = keyOf(item);
    stale.delete(keyOf(item));
    update(element, item);
  }
  for (const element of stale.values()) element.remove();
}

export function showProblem(text: string): void {
  setText(byId("problem"), text.charAt(0).toUpperCase() + text.slice(1));
  byId("problem").hidden = !text;
}

export function showStatus(text: string, tone: "quiet" | "good" | "warn" | "yours" = "quiet"): void {
  setText(byId("status"), text);
  byId("status").dataset.tone = tone;
}
