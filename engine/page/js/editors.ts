// Editors that draw their own text, and take input through a hidden text area or an EditContext.
import { isVisible } from "./dom";
import { boxOf, closest, matches, nextElementOf, selectAll } from "./native";
import { visibleText } from "./text";

const EDITORS = ".CodeMirror, .ace_editor, .monaco-editor";
const INPUTS = ".CodeMirror > div > textarea, .ace_text-input, .monaco-editor :is(.inputarea, .native-edit-context)";
const LINES = ".CodeMirror-code .CodeMirror-line, .ace_line, .view-line";

interface EditContext {
  readonly text: string;
  updateSelection(start: number, end: number): void;
}

export function editContextOf(element: Element): EditContext | undefined {
  return (element as { editContext?: EditContext | null }).editContext ?? undefined;
}

/** The editor that `input` takes the keyboard for, if any. */
export function editorOf(input: Element): Element | null {
  return matches(input, INPUTS) ? closest(input, EDITORS) : editContextOf(input) ? input : null;
}

/** The input of the editor that `element` is part of, holds alone, or has been replaced by. */
export function editorInputFor(element: Element): Element | null {
  const isField = matches(element, "input, textarea");
  if (isField && isVisible(element)) return null;
  const editor = isField ? nextElementOf(element) : (closest(element, EDITORS) ?? element);
  const [input, other] = editor && (!isField || matches(editor, EDITORS)) ? selectAll(editor, INPUTS) : [];
  const hasRival = !!editor && !matches(editor, EDITORS) && [...selectAll(editor, "input")].some(isVisible);
  return input && !other && !hasRival ? input : null;
}

/** Of a long text, only the lines in and near view are drawn. */
export function drawnText(editor: Element): string {
  const lines = [...selectAll(editor, LINES)].sort((a, b) => boxOf(a).y - boxOf(b).y);
  if (lines.length > 0) return lines.map((line) => line.textContent.replaceAll("\u200b", "")).join("\n");
  return matches(editor, "canvas") ? (editContextOf(editor)?.text ?? "") : visibleText(editor, 2e6);
}

/** The editor keeps its own selection, which only its keys can move. */
export function selectingKeys(all: boolean): string {
  if (navigator.platform.startsWith("Mac")) return all ? "Meta+a" : "Meta+ArrowDown";
  return all ? "Control+a" : "Control+End";
}
