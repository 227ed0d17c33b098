// Draws over the page for one screenshot.
import { flatChildren, hasArea, textBoxOf } from "./dom";
import { boxOf, ELEMENT_NODE, matches, nodeTypeOf, TEXT_NODE, tagOf } from "./native";
import { queryAll } from "./query";
import { elementOf } from "./refs";

let overlay: HTMLElement | undefined;

function draw(box: DOMRect, css: string, label = ""): void {
  if (!overlay) {
    overlay = document.createElement("browserd-overlay");
    overlay.attachShadow({ mode: "open" });
    // A popover is drawn above everything, open dialogs included.
    overlay.popover = "manual";
    overlay.style.cssText =
      "all:initial!important;position:absolute!important;left:0!important;top:0!important;pointer-events:none!important";
    document.documentElement.append(overlay);
    overlay.showPopover();
  }
  const mark = document.createElement("div");
  mark.style.cssText = `position:absolute;box-sizing:border-box;left:${box.x + scrollX}px;top:${box.y + scrollY}px;width:${box.width}px;height:${box.height}px;${css}`;
  if (label) {
    const tag = mark.appendChild(document.createElement("span"));
    tag.style.cssText =
      "position:absolute;left:-2px;top:-8px;padding:0 3px;background:#c00;color:#fff;font:bold 11px/13px sans-serif";
    tag.textContent = label;
  }
  overlay.shadowRoot?.append(mark);
}

export function annotate(refs: number[]): void {
  const boxes = refs.map((ref) => {
    const element = elementOf(ref);
    return element && boxOf(element);
  });
  boxes.forEach((box, index) => {
    if (box && hasArea(box)) draw(box, "border:2px solid #c00", String(refs[index]));
  });
}

export function removeOverlay(): void {
  overlay?.remove();
  overlay = undefined;
}

let blocks: Element[] = [];

function textsByBlock(): Map<Element, string> {
  const texts = new Map<Element, string>();
  for (const element of queryAll(document, "*")) {
    const { value, placeholder, selectedOptions } = element as Partial<HTMLInputElement & HTMLSelectElement>;
    if (matches(element, "input, textarea, select"))
      texts.set(element, `${value} ${placeholder} ${selectedOptions?.[0]?.label} `);
    if (tagOf(element) === "img") texts.set(element, (element as HTMLImageElement).alt);
  }
  const pending: [Node, Element][] = document.documentElement
    ? [[document.documentElement, document.documentElement]]
    : [];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, block] = next;
    if (nodeTypeOf(node) === TEXT_NODE) texts.set(block, (texts.get(block) ?? "") + (node as Text).data);
    if (nodeTypeOf(node) !== ELEMENT_NODE) continue;
    const { display } = getComputedStyle(node as Element);
    if (display === "none") continue;
    const holder = display === "inline" || display === "contents" ? block : (node as Element);
    for (const child of flatChildren(node as Element).reverse()) pending.push([child, holder]);
  }
  return texts;
}

/** The text of each field and block, for C++ to search for secrets, which are never sent into a page. */
export function textsToMask(): string[] {
  const texts = textsByBlock();
  blocks = [...texts.keys()];
  return [...texts.values()];
}

/** The same as one text, without the fields that show only dots or are never drawn. */
export function legibleText(): string {
  return [...textsByBlock()]
    .flatMap(([element, text]) => (matches(element, "input[type=password], input[type=hidden]") ? [] : [text]))
    .join("\n");
}

/** Blacks out those of the latest `textsToMask`. */
export function mask(indices: number[]): void {
  const boxes = indices.flatMap((index) => {
    const block = blocks[index];
    // Text can overflow its element.
    return block ? [boxOf(block), textBoxOf(block)] : [];
  });
  blocks = [];
  for (const box of boxes) draw(box, "background:#000");
}
