/**
 * The words and operators of a parse, in order. The grammar groups redirections and here-documents unlike the
 * shell does, so only its tokens are taken, and nothing between two of them may be left out.
 */
import type { Node } from 'web-tree-sitter';
import { nameSet } from '../../../../platform/policy/wording.ts';
import { readDocument, readParts, type Part } from './parts.ts';

export interface Token {
  /** At `disputed`, the shell might read on differently. It is always the last. */
  kind: 'word' | 'operator' | 'disputed';
  text: string;
  start: number;
  end: number;
  /** For the delimiter of a here-document. */
  document?: Part[];
}

const WHOLE = nameSet(`word string raw_string ansi_c_string translated_string concatenation simple_expansion
  expansion command_substitution process_substitution arithmetic_expansion brace_expression number command_name
  variable_assignment`);
const DOCUMENT_NODES = nameSet('heredoc_body heredoc_end');

type Leaf = Pick<Token, 'start' | 'end'> & { type: string };

function leavesOf(root: Node, script: string): Leaf[] {
  const leaves: Leaf[] = [];
  const open = [root];
  for (let node = open.pop(); node; node = open.pop()) {
    const { type, startIndex: start, endIndex: end } = node;
    if (DOCUMENT_NODES.has(type)) continue;
    if (!WHOLE.has(type) && node.childCount > 0)
      for (const child of node.children.toReversed()) open.push(child);
    else if (/\S/.test(script.slice(start, end))) leaves.push({ type, start, end });
  }
  return [...leaves, { type: 'end', start: script.length, end: script.length }];
}

/** Reads the body that starts at `from` into its delimiter, and gives the end of the closing line. */
function readBody(script: string, from: number, delimiter: Token, stripsTabs: boolean): number | undefined {
  const name = delimiter.text.replace(/['"\\]/g, '');
  const isQuoted = name !== delimiter.text;
  let body = '';
  for (let at = from; at < script.length;) {
    const end = script.includes('\n', at) ? script.indexOf('\n', at) : script.length;
    const line = stripsTabs ? script.slice(at, end).replace(/^\t+/, '') : script.slice(at, end);
    if (line === name) {
      delimiter.document = isQuoted ? [{ kind: 'quoted', text: body }] : readDocument(body);
      return !isQuoted && body.endsWith('\\\n') ? undefined : end;
    }
    body += `${line}\n`;
    at = end + 1;
  }
  return undefined;
}

const isOneWord = (text: string) =>
  !text.startsWith('#') &&
  !readParts(text).some((part) => part.kind === 'unsupported' && /^[\s;&|<>]$/.test(part.text));

function joinLeaves(root: Node, script: string): Token[] {
  const tokens: Token[] = [];
  const unread: { delimiter: Token; stripsTabs: boolean }[] = [];
  let at = 0;
  const disputed = (): Token[] => [...tokens, { kind: 'disputed', text: '', start: at, end: at }];

  for (const { type, start, end } of leavesOf(root, script)) {
    while (at < start) {
      if (script.startsWith('\\\n', at) && /\s/.test(script.charAt(at - 1) + script.charAt(at + 2))) at += 2;
      else if (script[at] === ' ' || script[at] === '\t') at++;
      // The grammar loses a lone dash in front of a here-document, as in `crontab - <<END`.
      else if (at > 0 && /^[ \t]-[ \t]*<</.test(script.slice(at - 1, start + 2)))
        tokens.push({ kind: 'word', text: '-', start: at, end: ++at });
      else if (script[at] !== '\n') return disputed();
      else {
        tokens.push({ kind: 'operator', text: '\n', start: at, end: at + 1 });
        if (unread.length === 0) at++;
        for (const { delimiter, stripsTabs } of unread.splice(0)) {
          const closed = readBody(script, at + 1, delimiter, stripsTabs);
          if (closed === undefined) return disputed();
          at = closed;
        }
      }
    }
    if (end <= at) continue;
    if (start < at) return disputed();
    const [text, last] = [script.slice(start, end), tokens.at(-1)];
    const continues = last?.kind === 'word' && last.end === start;
    at = end;
    if (type === 'comment' && !continues) continue;
    if (last?.end === start && /^(<<<|&>>?|\(\()$/.test(last.text + text))
      Object.assign(last, { text: last.text + text, end });
    else if (/^[;&|<>()]+-?$/.test(text)) tokens.push({ kind: 'operator', text, start, end });
    else if (type === 'comment') return disputed();
    else if (continues) Object.assign(last, { text: last.text + text, end });
    else {
      const word: Token = { kind: 'word', text, start, end };
      if (/^<<-?$/.test(last?.text ?? '')) unread.push({ delimiter: word, stripsTabs: last?.text === '<<-' });
      tokens.push(word);
    }
  }
  return unread.length > 0 ? disputed() : tokens;
}

export function tokensOf(root: Node, script: string): Token[] {
  const tokens = joinLeaves(root, script);
  const odd = tokens.find(({ kind, text }) => kind === 'word' && !isOneWord(text));
  return odd ? [...tokens.slice(0, tokens.indexOf(odd)), { ...odd, kind: 'disputed' }] : tokens;
}
