/** CodeMirror. This file is loaded when the first text is opened. */
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching } from '@codemirror/language';
import { openSearchPanel, search, searchKeymap } from '@codemirror/search';
import { Annotation, EditorState } from '@codemirror/state';
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from '@codemirror/view';
import { useEffect, useEffectEvent, useImperativeHandle, useRef, type Ref } from 'react';
import { languageOf } from './languages.ts';
import { theme } from './theme.ts';

export interface EditorHandle {
  find: () => void;
}

interface Props {
  ref: Ref<EditorHandle>;
  path: string;
  text: string;
  readOnly: boolean;
  hidden: boolean;
  onChange: (text: string) => void;
  onSave: () => void;
}

const fromOutside = Annotation.define<true>();

const PHRASES = {
  next: 'Next',
  previous: 'Previous',
  'match case': 'Match case',
  regexp: 'Pattern',
  replace: 'Replace',
  'replace all': 'Replace all',
  Replace: 'Replace with',
  close: 'Close',
};

export default function CodeEditor({ ref, path, text, readOnly, hidden, onChange, onSave }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const shown = useRef(text);
  const changed = useEffectEvent(onChange);
  const saved = useEffectEvent(onSave);
  useImperativeHandle(ref, () => ({ find: () => view.current && openSearchPanel(view.current) }), []);

  useEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror adopts its styles. In the document it would write a style element, which the
    // security policy refuses.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
    const extensions = [
      lineNumbers(),
      highlightActiveLine(),
      highlightSpecialChars(),
      bracketMatching(),
      history(),
      search({ top: true }),
      keymap.of([
        { key: 'Mod-s', run: () => (saved(), true) },
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
      ]),
      languageOf(path, shown.current),
      theme,
      EditorState.phrases.of(PHRASES),
      EditorState.readOnly.of(readOnly),
      // A lone CR is a byte of the file, and no line end to rewrite.
      EditorState.lineSeparator.of('\n'),
      EditorView.clipboardInputFilter.of((pasted) => pasted.replaceAll('\r\n', '\n')),
      EditorView.contentAttributes.of({ 'aria-label': 'Text of the file' }),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (!docChanged || transactions.some((one) => one.annotation(fromOutside))) return;
        changed((shown.current = state.doc.toString()));
      }),
    ];
    const made = (view.current = new EditorView({ doc: shown.current, extensions, root, parent: root }));
    return () => made.destroy();
  }, [path, readOnly]);

  useEffect(() => {
    if (text === shown.current) return;
    shown.current = text;
    const changes = { from: 0, to: view.current?.state.doc.length, insert: text };
    view.current?.dispatch({ changes, annotations: fromOutside.of(true) });
  }, [text]);

  useEffect(() => {
    if (!hidden && document.activeElement === document.body) view.current?.focus();
  }, [hidden]);

  return <div ref={host} className="code-editor" hidden={hidden} />;
}
