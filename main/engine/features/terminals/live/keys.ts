/* eslint-disable no-control-regex -- control characters are this file's subject */
import { Refusal } from '../../../../contract/refusal.ts';

const table = <Value>(entries: Record<string, Value>) => new Map(Object.entries(entries));

const PLAIN = table({ enter: '\r', tab: '\t', escape: '\x1b', backspace: '\x7f', space: ' ' });
const BY_LETTER = table({ up: 'A', down: 'B', right: 'C', left: 'D', home: 'H', end: 'F' });
const FIRST_FUNCTIONS = table({ f1: 'P', f2: 'Q', f3: 'R', f4: 'S' });
const BY_NUMBER = table({
  ...{ insert: 2, delete: 3, pageup: 5, pagedown: 6 },
  ...{ f5: 15, f6: 17, f7: 18, f8: 19, f9: 20, f10: 21, f11: 23, f12: 24 },
});
const ALIASES = table({ return: 'enter', esc: 'escape', del: 'delete', pgup: 'pageup', pgdn: 'pagedown' });
const MODIFIER = /^(ctrl|control|c|alt|meta|m|shift|s)[+-](?=.)/i;

const unknown = (name: string) =>
  new Refusal(
    'invalid_arguments',
    `"${name}" is no key. Keys are one character, ${[...PLAIN.keys(), ...BY_LETTER.keys()].join(', ')}, insert, delete, pageup, pagedown and f1 to f12, alone or after ctrl+, alt+ or shift+. Put words in text.`,
  );

/** What xterm sends for a named key. Full-screen programs switch the arrows to their application form. */
export function keyData(name: string, applicationKeys: boolean): string {
  const held = new Set<string>();
  let key = name.length === 1 ? name : name.trim();
  for (let found; (found = MODIFIER.exec(key)); key = key.slice(found[0].length))
    held.add(found[0].charAt(0).toLowerCase().replace('m', 'a'));
  const spelled = key.toLowerCase().replace(/^arrow|[_ ]/g, '');
  const word = ALIASES.get(spelled) ?? spelled;
  const code = 1 + Number(held.has('s')) + 2 * Number(held.has('a')) + 4 * Number(held.has('c'));

  const letter = BY_LETTER.get(word) ?? FIRST_FUNCTIONS.get(word);
  if (letter && code > 1) return `\x1b[1;${code}${letter}`;
  if (letter) return `\x1b${applicationKeys || FIRST_FUNCTIONS.has(word) ? 'O' : '['}${letter}`;
  const number = BY_NUMBER.get(word);
  if (number) return `\x1b[${number}${code > 1 ? `;${code}` : ''}~`;
  if (word === 'tab' && code === 2) return '\x1b[Z';

  let data = PLAIN.get(word) ?? key;
  if (!/^.$/su.test(data)) throw unknown(name);
  if (held.has('s')) data = data.toUpperCase();
  if (held.has('c')) {
    if (!/^[ @-_a-z]$/.test(data)) throw unknown(name);
    data = String.fromCharCode(data.charCodeAt(0) & 0x1f);
  }
  return held.has('a') ? `\x1b${data}` : data;
}

/** Device attributes, status and cursor reports, mode reports, window reports, and OSC and DCS answers. */
const REPLY =
  /^(?:\x1b\[[?>=][\d;]*c|\x1b\[\??[\d;]+[nR]|\x1b\[\??[\d;]+\$y|\x1b\[[\d;]+t|\x1b\[\?\d+u|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\))+$/;
const REPORT = /^(?:\x1b\[[IO]|\x1b\[<[\d;]+[Mm]|\x1b\[M[^]{3}|\x1b\[[\d;]+M)+$/;

/** What the window's xterm.js has sent: its own answer to a query, a mouse or focus report, or the owner's typing. */
export function originOf(data: string): 'reply' | 'report' | 'keystroke' {
  if (data === '' || REPLY.test(data)) return 'reply';
  return REPORT.test(data) ? 'report' : 'keystroke';
}
