// Draws over the page for one screenshot.
import { hasArea } from "./dom";
import { boxOf } from "./native";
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
