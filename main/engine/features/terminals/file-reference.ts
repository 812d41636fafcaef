/* eslint-disable no-control-regex -- a file with control characters would press keys */
/** The text that `${file:…}` stands for: a whole local file, some of its lines, or a stretch between two columns. */
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { readLocal } from '../../core/access/local-files.ts';
import { decodeSavedText } from '../../platform/store/saved-text.ts';
import type { TerminalContext } from './access.ts';

const COLUMNS = /^(.*)::(\d+):(\d+)-(\d+):(\d+)$/s;
const LINES = /^(.*?)(?::(\d{1,9})(-(\d{1,9})?)?)?$/s;
const RANGES = 'Lines are written path:10-20, and columns path::1:1-2:3.';
export const UPLOAD = 'Put it on the server with remote_save.';

/** Both count from 1. A column is a Unicode code point. */
interface Position {
  line: number;
  column: number;
}

/** `to` is the last character of the range, and may lie past the end. */
function parse(inside: string): { path: string; from: Position; to: Position } {
  const columns = COLUMNS.exec(inside);
  if (columns) {
    const at = (group: number) => ({ line: Number(columns[group]), column: Number(columns[group + 1]) });
    return { path: columns[1] ?? '', from: at(2), to: at(4) };
  }
  const [, path = '', first, dash, last] = LINES.exec(inside) ?? [];
  return {
    path,
    from: { line: Number(first ?? 1), column: 1 },
    to: { line: Number(last ?? (first && !dash ? first : Infinity)), column: Infinity },
  };
}

async function readText({ caller, servers }: TerminalContext, path: string): Promise<string> {
  const file = { path, ownerFolders: servers.localFolders };
  const { kind, size } = await caller.local['local/describe'](file);
  if (kind !== 'file') {
    const hint = /:(\d|$)/.test(path) ? ` ${RANGES}` : '';
    throw new Refusal('not_found', `There is no local file ${path}. Nothing was typed.${hint}`);
  }
  if (size > limits.contentBytes)
    throw new Refusal(
      'limit_exceeded',
      `${path} is over the limit of ${limits.contentBytes} bytes. ${UPLOAD}`,
    );
  const chunks: Buffer[] = [];
  await readLocal(caller.local, { ...file, exclude: [] }, async (source) => {
    for await (const chunk of source) chunks.push(chunk);
  });
  const text = decodeSavedText(Buffer.concat(chunks));
  if (/[\0-\x08\x0b-\x1f\x7f\ufffd]/.test(text))
    throw new Refusal('invalid_arguments', `${path} is not plain text, so it cannot be typed. ${UPLOAD}`);
  return text;
}

export async function fileText(context: TerminalContext, reference: string): Promise<string> {
  const { path, from, to } = parse(reference.slice('${file:'.length, -1));
  const lines = (await readText(context, path)).replace(/\n$/, '').split('\n');
  const refusal = (why: string) =>
    new Refusal('invalid_arguments', `${reference} ${why}. Nothing was typed.`);
  const charactersOf = (line: number) => Array.from(lines[line - 1] ?? '');
  if (from.line < 1 || from.line > lines.length)
    throw refusal(`names no lines: the file has ${lines.length}, counted from 1`);
  if (to.line < from.line || (to.line === from.line && to.column < from.column))
    throw refusal('ends before it starts');
  if (from.column < 1 || to.column < 1) throw refusal('names column 0, but columns are counted from 1');
  const { length } = charactersOf(from.line);
  if (from.column > Math.max(1, length))
    throw refusal(`starts past the end of line ${from.line}, whose length is ${length}`);
  return lines
    .slice(from.line - 1, to.line)
    .map((text, index) => {
      const line = from.line + index;
      if (line !== from.line && line !== to.line) return text;
      return charactersOf(line)
        .slice(line === from.line ? from.column - 1 : 0, line === to.line ? to.column : undefined)
        .join('');
    })
    .join('\n');
}
