// CodeMirror, Ace and Monaco. Each draws its own text and keeps its own selection, and may take keys in a hidden field.

const CODE_EDITORS = ".CodeMirror,.cm-editor,.ace_editor,.monaco-editor[data-uri]";
const CODE_INPUTS = "[contenteditable=true],.native-edit-context,textarea";
const CODE_LINES = ".CodeMirror-code .CodeMirror-line,.cm-line,.ace_text-layer .ace_line,.view-line";

// What takes an editor's keys. One that only displays code has nothing of the kind, and is read as text.
function codeInputOf(element) {
  if (element.localName !== "div" || !element.matches(CODE_EDITORS)) return null;
  const input = element.querySelector(CODE_INPUTS);
  return input?.matches("[readonly],[aria-readonly=true],:disabled") ? null : input;
}

function codeEditorAround(element) {
  const editor = element?.closest(CODE_EDITORS);
  return editor && codeInputOf(editor) === element ? editor : null;
}

// Monaco keeps its lines in any order.
function codeIn(editor) {
  const lines = [...editor.querySelectorAll(CODE_LINES)].sort((one, other) => rectOf(one)[1] - rectOf(other)[1]);
  const typed = (line) => [...line.childNodes].filter((part) => !(part instanceof Element && part.matches(".cm-placeholder")));
  return lines.map((line) => typed(line).map((part) => part.textContent).join("")).join("\n").replaceAll("\u200b", "").replaceAll("\u00a0", " ");
}

// The elements whose labels name an editor: the textarea that it has replaced, and its input. Ace's says where the cursor is.
function codeEditorParts(element) {
  const input = codeInputOf(element);
  if (!input) return [];
  const replaced = element.previousElementSibling;
  const own = element.matches(".ace_editor") ? [] : [input];
  return replaced?.localName === "textarea" && !replaced.checkVisibility() ? [replaced, ...own] : own;
}
