// Takes stored passwords out of a document, so that nothing that reads, searches, copies or draws it can find them.
import { shadowRootOf } from "./dom";
import { attributeNamesOf, attributeOf, ELEMENT_NODE, nodeTypeOf, selectAll, tagOf } from "./native";

const MASK = "%password%";
/** A shorter one is left in text and attributes, where it is more likely an ordinary word. */
const DISTINCTIVE_CHARS = 6;
/** A page needs these to work, and does not echo input in them. */
const STRUCTURAL = /^(?:autocomplete|class|for|id|name|role|style|type)$/;

let passwords: string[] = [];
let spellings: string[] = [];
const watched = new WeakSet<Node>();

function spellingsOf(password: string): string[] {
  return [password, encodeURIComponent(password), new URLSearchParams({ p: password }).toString().slice(2)];
}

function masked(text: string): string {
  const found = spellings.filter((spelling) => text.includes(spelling));
  if (found.length === 0) return text;
  // The mask itself may hold a weak password.
  const parts = text.split(MASK);
  return parts.map((part) => found.reduce((rest, spelling) => rest.replaceAll(spelling, MASK), part)).join(MASK);
}

function maskedUrl(url: string): string {
  return url.replace(/[?#].*/s, masked);
}

function isPassword(value: string): boolean {
  return passwords.includes(value) || masked(value) !== value;
}

function wipeField(element: Element): void {
  const field = element as HTMLInputElement;
  if (/^(?:input|textarea)$/.test(tagOf(element)) && isPassword(field.value)) field.value = "";
}

function wipeNode(node: Node): void {
  if (nodeTypeOf(node) !== ELEMENT_NODE) {
    const text = node.nodeValue ?? "";
    if (masked(text) !== text && node.parentElement?.localName !== "style") node.nodeValue = masked(text);
    return;
  }
  const element = node as Element;
  // Before it is drawn, when a page unmasks the field.
  wipeField(element);
  for (const name of attributeNamesOf(element)) {
    const before = attributeOf(element, name) ?? "";
    if (STRUCTURAL.test(name)) continue;
    let after = /^(?:action|href|src)$/.test(name) ? maskedUrl(before) : masked(before);
    if (name === "value" && isPassword(before)) after = "";
    if (after !== before) Element.prototype.setAttribute.call(element, name, after);
  }
}

function wipeTree(root: Node): void {
  const walker = Document.prototype.createTreeWalker.call(document, root);
  for (let node: Node | null = root; node; node = walker.nextNode()) wipeNode(node);
}

/** A page that writes a password back has it taken out again before any other task runs. */
function watch(root: Document | ShadowRoot): void {
  watched.add(root);
  new MutationObserver((changes) => {
    for (const { target, addedNodes } of changes) {
      wipeNode(target);
      addedNodes.forEach(wipeTree);
    }
  }).observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

export function wipePasswords(known: string[]): void {
  const isNew = known.length !== passwords.length;
  passwords = known;
  spellings = known.filter(({ length }) => length >= DISTINCTIVE_CHARS).flatMap(spellingsOf);
  const roots: (Document | ShadowRoot)[] = [document];
  for (const root of roots) {
    if (isNew || !watched.has(root)) wipeTree(root);
    if (!watched.has(root)) watch(root);
    for (const element of selectAll(root, "*")) {
      wipeField(element);
      const inner = shadowRootOf(element);
      if (inner) roots.push(inner);
    }
  }
  // A form that is sent by GET puts it in the address.
  if (maskedUrl(location.href) !== location.href) history.replaceState(history.state, "", maskedUrl(location.href));
}
