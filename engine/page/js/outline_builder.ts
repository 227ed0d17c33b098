// Builds the outline of a page from a walk over it.

import { type ClickEvidence, clickEvidence, invitesPointer, isExposed, isScrollPane } from "./affordances";
import { checkedState, statesOf } from "./aria";
import { focusedElement, hasArea } from "./dom";
import { iconHint } from "./icon_hint";
import { asDisplayed, showsOwnText, staysTransparent } from "./legibility";
import { isAriaHidden, MAX_NAME_CHARS, type Namer, staysOutOfNames } from "./name";
import { attributeNamesOf, attributeOf, boxOf, isHtml, matches, selectAll } from "./native";
import { addsNothing, isText, type OutlineNode, outlineNode, TEXT_ROLES, withoutEchoes } from "./outline";
import { CELL_ROLES, CONTROL_ROLES, ROLES_NAMED_BY_CONTENT, ROLES_OUTSIDE_NAMES, roleOf } from "./role";
import { isDataTable } from "./tables";
import { shownValue } from "./value";
import { isInline, type Rendered, type Visitor, walkRendered } from "./walk";

const MAX_NODES = 200_000;
const MAX_OPTIONS = 50;
const ICON_ROLES = /^(?:button|link|img)?$/;
const MAX_CLICKABLE_NAME_CHARS = 150;

/** Where an element's content goes. Each element starts from a copy of its parent's. */
interface Scope {
  /** The node that takes the content as children. */
  target: OutlineNode;
  /** Set on the scope that made `target`: the node that takes it once it is finished. */
  outer: OutlineNode | null;
  block: Element;
  style: CSSStyleDeclaration | null;
  display: string;
  /** Why text here gets no row, if it gets none. */
  muted: "in a name" | "in a value" | "transparent" | null;
  isInControl: boolean;
  isInDisabled: boolean;
  isInLayoutTable: boolean;
  hasPointer: boolean;
  evidence: ClickEvidence;
  controlsBefore: number;
}

export function outlineOf(root: Element, namer: Namer): OutlineNode[] {
  const top = outlineNode("", "", root);
  const scope: Scope = {
    target: top,
    outer: null,
    block: root,
    style: null,
    display: "block",
    muted: null,
    isInControl: false,
    isInDisabled: matches(root, "[aria-disabled=true] *"),
    isInLayoutTable: false,
    hasPointer: false,
    evidence: null,
    controlsBefore: 0,
  };
  walkRendered(root, scope, new OutlineBuilder(namer));
  return withoutEchoes(top.children, "");
}

class OutlineBuilder implements Visitor<Scope> {
  private readonly focused = focusedElement();
  /** The text node that further inline text joins. */
  private run: OutlineNode | null = null;
  private nodeCount = 0;
  private controlCount = 0;

  constructor(private readonly namer: Namer) {}

  isDone(): boolean {
    return this.nodeCount > MAX_NODES;
  }

  enter(node: Rendered, parent: Scope): Scope | null {
    const { element, tag, style, display } = node;
    const attributes = attributeNamesOf(element);
    if (attributes.includes("inert") || (attributes.includes("aria-hidden") && isAriaHidden(element))) return null;
    const scope: Scope = { ...parent, outer: null, style, display };
    this.separate(tag === "br" ? "block" : display);
    if (!isInline(display)) scope.block = element;
    if (attributes.includes("aria-disabled")) scope.isInDisabled = true;
    if (tag === "table" && isHtml(element)) {
      scope.isInLayoutTable = !attributes.includes("role") && !isDataTable(element as HTMLTableElement);
    }
    if (staysTransparent(node)) scope.muted = "transparent";
    scope.hasPointer = invitesPointer(style.cursor);
    const made = this.nodeFor(node, attributes, scope, parent);
    if (made) {
      this.run = null;
      this.nodeCount++;
      scope.target = made;
      scope.outer = parent.target;
      scope.controlsBefore = this.controlCount;
    }
    if (tag === "label" && namesVisibleControl(element as HTMLLabelElement)) {
      scope.muted ??= "in a name";
      scope.isInControl = true;
    }
    return scope;
  }

  text(text: Text, { muted, style, target, block }: Scope): void {
    if (muted || !style) return;
    const data = text.data;
    const endsLines =
      data.includes("\n") && (this.run !== null || /\S/.test(data)) && style.whiteSpaceCollapse !== "collapse";
    if (!endsLines && !/\S/.test(data)) {
      if (this.run && data) this.run.name += " ";
      return;
    }
    if (!showsOwnText(style)) return;
    const shown = asDisplayed(data, style);
    for (const [index, line] of (endsLines ? shown.split("\n", MAX_NODES) : [shown]).entries()) {
      if (index === 0 && this.run) {
        this.run.name += line;
      } else {
        this.run = outlineNode("text", line, block);
        target.children.push(this.run);
        this.nodeCount++;
      }
    }
  }

  leave(scope: Scope): void {
    const { target: node, outer } = scope;
    this.separate(scope.display);
    if (!outer) return;
    this.run = null;
    node.children = withoutEchoes(node.children, node.name);
    if (scope.evidence) this.settleClickable(node, scope);
    const isBareIcon = node.isInteractive && !node.name && node.children.length === 0 && ICON_ROLES.test(node.role);
    const hint = isBareIcon && iconHint(node.element);
    if (hint) node.states.push(`icon=${hint}`);
    if (CELL_ROLES.has(node.role)) this.settleCell(node);
    if (node.isInteractive) this.controlCount++;
    // An empty cell keeps the ones after it in their columns.
    const holdsColumn = CELL_ROLES.has(node.role) && node.children.length === 0 && !scope.muted;
    if (holdsColumn || !addsNothing(node)) outer.children.push(node);
    else for (const child of node.children) outer.children.push(child);
  }

  private separate(display: string): void {
    if (!this.run || display === "inline" || display === "contents") return;
    if (isInline(display)) this.run.name += " ";
    else this.run = null;
  }

  /** The node for an element that may deserve a row. Adjusts `scope` for its content. */
  private nodeFor(rendered: Rendered, attributes: readonly string[], scope: Scope, parent: Scope): OutlineNode | null {
    const { element, tag, style } = rendered;
    const role = roleOf(element);
    const isControl = CONTROL_ROLES.has(role);
    if (scope.muted === "in a name" && role !== "img" && staysOutOfNames(element, tag, role)) scope.muted = null;
    const evidence = isControl ? null : clickEvidence(rendered, attributes, scope.hasPointer && !parent.hasPointer);
    scope.evidence = parent.isInControl && evidence !== "handler" && evidence !== "listener" ? null : evidence;
    const isDraggable = attributes.includes("draggable") && attributeOf(element, "draggable") === "true";
    const scrolls = isScrollPane(rendered);
    const isLayout = scope.isInLayoutTable && (tag === "table" || tag === "tr" || tag === "td");
    const isInNameOrValue = scope.muted !== null && scope.muted !== "transparent";
    const isStructure = role !== "" && !isLayout && !TEXT_ROLES.has(role) && (!isInNameOrValue || role === "iframe");
    const isLabelled = !isInNameOrValue && attributes.includes("aria-label");
    if (!(isControl || isStructure || isLabelled || scope.evidence || isDraggable || scrolls)) return null;
    if (style.visibility !== "visible" || (role === "iframe" && !hasArea(boxOf(element)))) return null;

    const hasAuthoredName = attributes.includes("aria-label") || attributes.includes("aria-labelledby");
    const namedByContent = ROLES_NAMED_BY_CONTENT.has(role);
    // A cell is named only once it is known to hold nothing but text.
    const waitsForName = (CELL_ROLES.has(role) || role === "term") && !hasAuthoredName;
    const node = outlineNode(isLayout ? "" : role, waitsForName ? "" : this.namer.nameOf(element, role), element);
    node.states.push(...statesOf(element, role, attributes, scope.isInDisabled));
    node.value = shownValue(element, role);
    node.isInteractive = isControl || isDraggable || scrolls;
    node.hasRef = node.isInteractive || role === "iframe" || (node.name !== "" && (namedByContent || role === "img"));
    if (element === this.focused && tag !== "body") node.states.push("focused");
    if (isDraggable) node.states.push("draggable");
    if (scrolls) node.states.push("scrollable");
    if (isDraggable && !isControl) scope.evidence ??= "handler";
    if (tag === "select") node.children = this.optionsOf(element, role);
    if (tag === "img" && attributes.includes("usemap")) node.children = this.areasOf(element);

    const nameHasText = namedByContent && !waitsForName && node.name.length <= MAX_NAME_CHARS;
    if (node.value !== undefined) scope.muted = "in a value";
    else if (nameHasText && !hasAuthoredName) scope.muted ??= "in a name";
    if (isControl) scope.isInControl = role !== "listbox" && role !== "treeitem";
    return node;
  }

  /** Decides, now that its content is known, whether an element is a thing to click or only holds such things. */
  private settleClickable(node: OutlineNode, { evidence, controlsBefore }: Scope): void {
    const { element, children, states } = node;
    const holdsControls = this.controlCount > controlsBefore;
    const isDraggable = states.includes("draggable");
    const isWeak = evidence === "listener" || evidence === "tabindex";
    if (holdsControls && !isDraggable && (isWeak || children.length === 1)) return;
    if (isWeak && (states.includes("scrollable") || (ROLES_OUTSIDE_NAMES.has(node.role) && node.role !== "img")))
      return;
    if (children.length === 0 && !hasArea(boxOf(element))) return;
    node.isInteractive = true;
    node.hasRef = true;
    if (!isDraggable) states.push("clickable");
    const control = evidence === "label" ? (element as HTMLLabelElement).control : null;
    if (control && checkedState(control) === true) states.push("checked");
    if (node.name || holdsControls || states.includes("scrollable")) return;
    const name = this.namer.nameByContent(element);
    if (name.length > MAX_CLICKABLE_NAME_CHARS) return;
    node.name = name;
    node.isNamedByText = true;
    node.children = children.filter(
      (child) => child.role === "iframe" || child.children.length > 0 || !name.includes(child.name),
    );
  }

  private settleCell(cell: OutlineNode): void {
    if (cell.name || cell.children.length === 0 || !cell.children.every(isText)) return;
    const name = this.namer.nameOf(cell.element, cell.role);
    if (!name || name.length > MAX_NAME_CHARS) return;
    cell.name = name;
    cell.children = [];
    cell.hasRef = true;
  }

  /** A closed drop-down's options cannot be clicked, so they get no refs: `select` takes their labels. */
  private optionsOf(select: Element, role: string): OutlineNode[] {
    const options = [...selectAll(select, "option:not([hidden])")];
    const nodes = options.slice(0, MAX_OPTIONS).map((option) => {
      const node = this.leafControl(option, "option");
      node.hasRef = role === "listbox";
      return node;
    });
    const leftOut = options.length - nodes.length;
    return leftOut > 0 ? [...nodes, outlineNode("text", `… ${leftOut} more options`, select)] : nodes;
  }

  private areasOf(image: Element): OutlineNode[] {
    const name = CSS.escape(attributeOf(image, "usemap")?.slice(1) ?? "");
    const areas = [...selectAll(image.getRootNode() as ParentNode, `map[name="${name}"] area[href]`)];
    return areas.slice(0, MAX_OPTIONS).map((area) => this.leafControl(area, "link"));
  }

  private leafControl(element: Element, role: string): OutlineNode {
    const node = outlineNode(role, this.namer.nameOf(element, role), element);
    node.states.push(...statesOf(element, role, attributeNamesOf(element), false));
    node.isInteractive = true;
    node.hasRef = true;
    this.nodeCount++;
    return node;
  }
}

function namesVisibleControl({ control }: HTMLLabelElement): boolean {
  return !!control && isExposed(control) && !matches(control, "[aria-label], [aria-labelledby]");
}
