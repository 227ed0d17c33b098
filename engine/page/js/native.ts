// DOM members read from their prototypes. A form's controls shadow the form's own properties by name, even in an
// isolated world, so `element.firstChild` cannot be trusted on an element that may be a form.

function getter<T extends object, K extends keyof T>(prototype: T, key: K): (self: T) => T[K] {
  return method(Object.getOwnPropertyDescriptor(prototype, key)?.get as (this: T) => T[K]);
}

function method<T, A extends unknown[], R>(member: (this: T, ...args: A) => R): (self: T, ...args: A) => R {
  return Function.prototype.call.bind(member) as (self: T, ...args: A) => R;
}

type Getter<T, R> = (self: T) => R;

export const nodeTypeOf: Getter<Node, number> = getter(Node.prototype, "nodeType");
export const parentNodeOf: Getter<Node, ParentNode | null> = getter(Node.prototype, "parentNode");
export const parentElementOf: Getter<Node, Element | null> = getter(Node.prototype, "parentElement");
export const firstChildOf: Getter<Node, Node | null> = getter(Node.prototype, "firstChild");
export const nextSiblingOf: Getter<Node, Node | null> = getter(Node.prototype, "nextSibling");
export const textContentOf: Getter<Node, string | null> = getter(Node.prototype, "textContent");
export const isConnected: Getter<Node, boolean> = getter(Node.prototype, "isConnected");
export const rootNodeOf: Getter<Node, Node> = method(Node.prototype.getRootNode);

export const activeElementOf: Getter<Document, Element | null> = getter(Document.prototype, "activeElement");

export const tagOf: Getter<Element, string> = getter(Element.prototype, "localName");
export const namespaceOf: Getter<Element, string | null> = getter(Element.prototype, "namespaceURI");
export const openRootOf: Getter<Element, ShadowRoot | null> = getter(Element.prototype, "shadowRoot");
export const firstElementOf: Getter<Element, Element | null> = getter(Element.prototype, "firstElementChild");
export const nextElementOf: Getter<Element, Element | null> = getter(Element.prototype, "nextElementSibling");
export const previousElementOf: Getter<Element, Element | null> = getter(Element.prototype, "previousElementSibling");
export const innerTextOf: Getter<HTMLElement, string> = getter(HTMLElement.prototype, "innerText");
export const attributeNamesOf: Getter<Element, string[]> = method(Element.prototype.getAttributeNames);
export const boxOf: Getter<Element, DOMRect> = method(Element.prototype.getBoundingClientRect);
export const animationsOf: Getter<Element, Animation[]> = method(Element.prototype.getAnimations);
export const attributeOf: (element: Element, name: string) => string | null = method(Element.prototype.getAttribute);
export const hasAttribute: (element: Element, name: string) => boolean = method(Element.prototype.hasAttribute);
export const matches: (element: Element, css: string) => boolean = method(Element.prototype.matches);
export const closest: (element: Element, css: string) => Element | null = method(Element.prototype.closest);
export const selectFirst: (element: Element, css: string) => Element | null = method(Element.prototype.querySelector);
export const checkVisibility: (element: Element, options?: CheckVisibilityOptions) => boolean = method(
  Element.prototype.checkVisibility,
);

export const ELEMENT_NODE = 1;
export const TEXT_NODE = 3;
export const DOCUMENT_NODE = 9;
export const FRAGMENT_NODE = 11;

export function selectAll(root: ParentNode, css: string): NodeListOf<Element> {
  const type = nodeTypeOf(root);
  const owner = type === ELEMENT_NODE ? Element : type === DOCUMENT_NODE ? Document : DocumentFragment;
  return owner.prototype.querySelectorAll.call(root, css);
}

/** Unlike `instanceof`, this also holds for elements of another frame. */
export function isHtml(element: Element): element is HTMLElement {
  return namespaceOf(element) === "http://www.w3.org/1999/xhtml";
}
