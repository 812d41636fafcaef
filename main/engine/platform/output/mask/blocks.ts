import type { HasCue } from './cues.ts';
import { type Findings, matchAt, matchFrom } from './findings.ts';
import { lineBefore, lineFrom } from './line.ts';
import { BLANK } from './placeholder.ts';
import { isPlainValue } from './plain-values.ts';
import { kindOfName } from './setting-words.ts';

/** A secret that an earlier line announced. */
export type Block = { type: 'key'; inBody: boolean; inDiff: boolean } | { type: 'value'; kind: string };

const KEY_BEGIN =
  /-{4} ?BEGIN (?:[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1) ?-{4,5}|Private-Lines: \d{1,4}/;
const NAMED_ENTRY = /name"?: "?[A-Z][A-Z\d_]{2,64}"?,?(?=[\r\n])/;
const OPENER = new RegExp(`(${KEY_BEGIN.source})|${NAMED_ENTRY.source}`, 'g');
export const BLOCK_CUES = ['BEGIN ', 'Private-Lines', 'name: ', 'name": '];
const INLINE_KEY = /(?:[\w+/=\\ :,]|-(?!---))*/y;
const KEY_HEADER = /(?:Proc-Type|DEK-Info|Version|Comment): /;
const BASE64 = /[A-Za-z\d+/=]/;
const INNER_KEY_LINE = /[A-Za-z\d+/]{60,}={0,2}|[A-Za-z\d+/]{2,59}={1,2}(?=\\n)/;
const FULL_KEY_LINE = 32;
const LONGEST_SUFFIX = 200;

/** Masks the base64 that ends a line, so that a prefix from grep, diff or a log stays readable. */
function keyLine(
  block: Block & { type: 'key' },
  line: string,
  at: number,
  findings: Findings,
): Block | undefined {
  if (/-{4} ?END |Private-MAC/.test(line) || KEY_BEGIN.test(line)) return undefined;
  if (KEY_HEADER.test(line)) return block;
  let end = line.length;
  while (end > 0 && /[\s"',;$\\]/.test(line.charAt(end - 1))) end--;
  if (line.endsWith('\\n', end)) end -= 2;
  let start = end;
  while (start > 0 && BASE64.test(line.charAt(start - 1))) start--;
  if (block.inDiff && start === 0 && line.startsWith('+')) start++;
  if (line.includes(BLANK) && end - start < FULL_KEY_LINE) return { ...block, inBody: false };
  const isFull = end - start >= FULL_KEY_LINE;
  // A log in JSON, or a table, also has text after each line of the key.
  const inner = isFull ? null : INNER_KEY_LINE.exec(line);
  if (inner) [start, end] = [inner.index, inner.index + inner[0].length];
  else if (start >= end) return /\w/.test(line) ? undefined : block;
  else if (!isFull && !block.inBody) return undefined;
  findings.secret(at + start, at + end, 'private-key');
  return { ...block, inBody: isFull };
}

function nextLine(block: Block, line: string, at: number, findings: Findings): Block | undefined {
  if (!/\S/.test(line)) return block;
  if (block.type === 'key') return keyLine(block, line, at, findings);
  const lead = /\bvalue"?: ["']?/.exec(line);
  if (!lead) return undefined;
  const start = lead.index + lead[0].length;
  const value = line.slice(start).replace(/["'],?$/, '');
  if (!isPlainValue(value)) findings.secret(at + start, at + start + value.length, block.kind);
  return undefined;
}

function openedBy(opener: RegExpExecArray, text: string): Block | undefined {
  if (opener[1]) return { type: 'key', inBody: false, inDiff: /^\+-?$/.test(lineBefore(text, opener.index)) };
  const kind = kindOfName(/[A-Z][A-Z\d_]+/.exec(opener[0])?.[0] ?? '');
  return kind && { type: 'value', kind };
}

/**
 * Finds secrets that span lines: private keys, and a `value:` below a `name:`.
 * Takes the block that the text before left open, and returns the one that this text leaves open.
 */
export function findBlocks(
  text: string,
  hasCue: HasCue,
  open: Block | undefined,
  findings: Findings,
): Block | undefined {
  if (!open && !BLOCK_CUES.some(hasCue)) return undefined;
  let block = open;
  for (let at = 0; at < text.length;) {
    if (block) {
      const line = lineFrom(text, at);
      findings.undecided(at);
      block = nextLine(block, line, at, findings);
      if (block) at += line.length + 1;
      continue;
    }
    const opener = matchFrom(OPENER, text, at);
    if (!opener) break;
    at = opener.index + opener[0].length;
    block = openedBy(opener, text);
    if (block?.type !== 'key') continue;
    // A key inside JSON or a variable has its whole body on this line.
    findings.undecided(at);
    const inline = matchAt(INLINE_KEY, text.slice(at, at + 32_768), 0);
    if (/[A-Za-z\d+/]{16}/.test(inline)) findings.secret(at, at + inline.length, 'private-key');
    at += inline.length;
    const rest = lineFrom(text.slice(at, at + LONGEST_SUFFIX), 0);
    if (rest.length === LONGEST_SUFFIX || rest.includes('----')) block = undefined;
    else at += rest.length;
  }
  return block;
}
