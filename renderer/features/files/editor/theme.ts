/** The colours are the page's own variables, so light and dark follow it. */
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const tinted = (colour: string, share: number) => `color-mix(in srgb, var(${colour}) ${share}%, transparent)`;
const control = {
  height: '26px',
  border: '1px solid var(--edge)',
  borderRadius: '6px',
  background: 'var(--raised)',
  color: 'inherit',
  font: 'inherit',
};

export const theme = [
  EditorView.theme({
    '&': { height: '100%', color: 'var(--text)' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { font: '12px/19px var(--mono)', scrollbarWidth: 'thin' },
    '.cm-content': { padding: '8px 0', caretColor: 'var(--text)' },
    '.cm-gutters': { paddingLeft: '10px', border: 'none', background: 'var(--page)', color: 'var(--muted)' },
    '.cm-activeLine': { background: 'transparent' },
    '&.cm-focused .cm-activeLine': { background: 'var(--hover)' },
    '.cm-specialChar': { color: 'var(--bad)' },
    '.cm-searchMatch': { background: tinted('--warning-fill', 25) },
    '.cm-searchMatch-selected': { background: tinted('--warning-fill', 50) },
    '&.cm-focused .cm-matchingBracket': { background: tinted('--accent', 22) },
    '.cm-panels': { background: 'var(--side)', color: 'var(--text)' },
    '.cm-panels-top': { borderBottom: '1px solid var(--line)' },
    '.cm-panel.cm-search': { padding: '6px 32px 6px 16px', fontSize: '12.5px' },
    '.cm-panel.cm-search label': {
      display: 'inline-flex',
      alignItems: 'center',
      gap: '2px',
      fontSize: 'inherit',
      verticalAlign: 'middle',
    },
    '.cm-panel.cm-search [name=close]': {
      top: '8px',
      right: '12px',
      color: 'var(--muted)',
      fontSize: '17px',
    },
    '.cm-panel.cm-search [name=select], .cm-panel.cm-search label:has([name=word])': { display: 'none' },
    '.cm-textfield': { ...control, padding: '0 8px', outlineColor: 'var(--accent)' },
    '.cm-button, .cm-button:active': { ...control, padding: '0 10px', backgroundImage: 'none' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.tagName, tags.heading, tags.processingInstruction], color: 'var(--accent)' },
      { tag: [tags.string, tags.regexp, tags.quote], color: 'var(--good)' },
      { tag: [tags.number, tags.bool, tags.atom, tags.attributeName], color: 'var(--warning)' },
      {
        tag: [tags.function(tags.variableName), tags.definition(tags.variableName), tags.propertyName],
        color: 'light-dark(#0b6280, #6cc7e6)',
      },
      { tag: [tags.comment, tags.meta], color: 'var(--muted)' },
    ]),
  ),
];
