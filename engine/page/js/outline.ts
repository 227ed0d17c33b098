// The tree behind a snapshot, and the rules that keep out of it whatever adds nothing.

import { normalizeSpace } from "./name";

export interface OutlineNode {
  /** `text` for a run of text, and empty for an element with no role. */
  readonly role: string;
  name: string;
  /** For text, the block that it is in. */
  readonly element: Element;
  children: OutlineNode[];
  readonly states: string[];
  value?: string | undefined;
  isInteractive: boolean;
  hasRef: boolean;
  isNamedByText: boolean;
}

/** Roles of running text, which never get a row for their own sake. */
export const TEXT_ROLES: ReadonlySet<string> = new Set(
  `caption code definition deletion emphasis insertion mark paragraph rowgroup separator strong subscript superscript
  term time`.split(/\s+/),
);

/** Roles that, without a name, only say that several things belong together. */
const GROUPING_ROLES: ReadonlySet<string> = new Set(
  "cell columnheader figure gridcell group list listitem row rowheader table".split(" "),
);

export function outlineNode(role: string, name: string, element: Element): OutlineNode {
  return { role, name, element, children: [], states: [], isInteractive: false, hasRef: false, isNamedByText: false };
}

export function isText(node: OutlineNode): boolean {
  return node.role === "text";
}

/** Tidies the text among `children`, and drops any that only repeats its parent's or a neighbouring control's name. */
export function withoutEchoes(children: readonly OutlineNode[], parentName: string): OutlineNode[] {
  const isNameOf = (text: string, other: OutlineNode | undefined): boolean =>
    other !== undefined && other.name === text && other.isInteractive && other.role !== "link";
  return children.filter((child, index) => {
    if (!isText(child)) return true;
    child.name = normalizeSpace(child.name);
    const { name } = child;
    return name && name !== parentName && !isNameOf(name, children[index - 1]) && !isNameOf(name, children[index + 1]);
  });
}

/** Whether a node says no more than its children would in its place. */
export function addsNothing({ role, name, children, hasRef, states, value }: OutlineNode): boolean {
  if (hasRef || value || states.length > 0) return false;
  if (name) return !role && children.length === 1 && children[0]?.name === name;
  if (!role || role === "region" || role === "img" || role === "heading" || TEXT_ROLES.has(role)) return true;
  return children.length <= (GROUPING_ROLES.has(role) ? 1 : 0);
}
