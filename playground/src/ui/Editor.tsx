/** A YAML editor, with the engine's findings at their lines. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { type Text, Transaction } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Place, Problem } from "../answer.ts";

interface Props {
  name: string;
  /** What the engine calls this text. */
  file: string;
  text: string;
  /** What it shows while it is empty. */
  hint: string;
  /** Whether long lines wrap, which would spoil the indentation of a manifest. */
  wraps?: boolean;
  problems: Problem[] | undefined;
  onEdit(text: string): void;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--key)" },
  { tag: tags.string, color: "var(--string)" },
  { tag: [tags.comment, tags.meta, tags.punctuation], color: "var(--muted)" },
]);

/** Tab is left to the browser, so that the keyboard can leave an editor. */
const SHARED = [
  lineNumbers(),
  lintGutter(),
  history(),
  highlightSpecialChars(),
  bracketMatching(),
  yaml(),
  syntaxHighlighting(COLOURS),
  keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap]),
];

export function Editor(props: Props): JSX.Element {
  const { name, file, text, hint, wraps, problems } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const latest = useRef(props);
  latest.current = props;

  /** What the editor holds, with its line ends as they were given. */
  const held = useRef(text);
  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, state, transactions }) => {
      if (!docChanged || transactions.some((one) => one.annotation(Transaction.remote))) return;
      held.current = state.doc.toString();
      latest.current.onEdit(held.current);
    });
    const attributes = EditorView.contentAttributes.of({ "aria-label": name, tabindex: "0" });
    const extensions = [SHARED, listener, attributes, placeholder(hint), wraps ? EditorView.lineWrapping : []];
    view.current = new EditorView({ doc: held.current, extensions, parent: parent.current ?? undefined });
    return () => view.current?.destroy();
  }, [name, hint, wraps]);

  // Text that does not come from typing here is no edit, and cannot be undone here.
  useLayoutEffect(() => {
    if (text === held.current) return;
    held.current = text;
    view.current?.dispatch({
      changes: { from: 0, to: view.current.state.doc.length, insert: text },
      annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
    });
  }, [text]);

  const hasMarks = useRef(false);
  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor) return;
    const marks = (problems ?? []).flatMap((problem) =>
      problem.places.filter((place) => place.file === file).map((place) => mark(editor.state.doc, problem, place)),
    );
    if (marks.length > 0 || hasMarks.current) editor.dispatch(setDiagnostics(editor.state, marks));
    hasMarks.current = marks.length > 0;
  }, [problems, file]);

  return <div class="editor" data-file={file} ref={parent} />;
}

/** Underlines the word at a place. The engine counts characters, and the editor counts UTF-16 units. */
function mark(text: Text, problem: Problem, place: Place): Diagnostic {
  const line = text.line(Math.min(Math.max(place.line, 1), text.lines));
  const before = [...line.text].slice(0, Math.max(place.column - 1, 0)).join("").length;
  const word = /^\S*/.exec(line.text.slice(before))?.[0] ?? "";
  return {
    from: line.from + before,
    to: line.from + before + word.length,
    severity: problem.isError ? "error" : "warning",
    message: place.label || problem.message,
  };
}

/** Puts the cursor at a place in the editor of its file. */
export function goTo(place: Place): void {
  const parent = document.querySelector<HTMLElement>(`.editor[data-file="${CSS.escape(place.file)}"]`);
  const editor = parent && EditorView.findFromDOM(parent);
  if (!editor) return;
  const { doc } = editor.state;
  const line = doc.line(Math.min(Math.max(place.line, 1), doc.lines));
  editor.focus();
  editor.dispatch({ selection: { anchor: Math.min(line.from + place.column - 1, line.to) }, scrollIntoView: true });
}
