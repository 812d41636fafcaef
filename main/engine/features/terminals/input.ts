/* eslint-disable no-control-regex -- typed text may hold control characters, which are keys */
/** Turns the arguments of a send into strokes. Secrets and files are put in here, out of the model's sight. */
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { readLocal } from '../../core/access/local-files.ts';
import { requireWithin } from '../../core/pipeline/tool.ts';
import { expandSecrets } from '../../core/plans/named-secrets.ts';
import { decodeSavedText } from '../../platform/store/saved-text.ts';
import type { TerminalContext } from './access.ts';
import { keyData } from './live/keys.ts';
import type { TerminalBackend } from './live/backend.ts';
import type { Stroke } from './live/typed-line.ts';

const REFERENCE = /(\$?\$\{(?:secret|file):[^}\n]{0,4200}\})/;
const FILE = /^\$\{file:(.*?)(?::(\d{1,9})(-(\d{1,9})?)?)?\}$/;
const UPLOAD = 'Put it on the server with remote_save.';

export interface Input {
  strokes: Stroke[];
  paste: boolean;
  secrets: Set<string>;
  /** Whether it holds anything but named secrets and keys that give no character. */
  hasPlainText: boolean;
}

async function fileText({ caller, servers }: TerminalContext, reference: string): Promise<string> {
  const [, path = '', first, dash, last] = FILE.exec(reference) ?? [];
  const file = { path, ownerFolders: servers.localFolders };
  const { kind, size } = await caller.local['local/describe'](file);
  if (kind !== 'file') throw new Refusal('not_found', `There is no local file ${path}. Nothing was typed.`);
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
  const lines = text.replace(/\n$/, '').split('\n');
  const [from, to] = [Number(first ?? 1), Number(last ?? (first && !dash ? first : lines.length))];
  if (from < 1 || from > lines.length || to < from)
    throw new Refusal(
      'invalid_arguments',
      `${reference} names no lines: the file has ${lines.length}, counted from 1.`,
    );
  return lines.slice(from - 1, to).join('\n');
}

const key = (data: string): Stroke => ({ data, shown: data, isKey: true });
const plain = (data: string): Stroke => ({ data, shown: data, isKey: false });

export async function inputOf(
  context: TerminalContext,
  args: Arguments<'terminal_send'>,
  backend: TerminalBackend,
): Promise<Input> {
  const secrets = new Set<string>();
  const text = args.text?.replace(/\r\n?/g, '\n');
  const endsLine = text?.endsWith('\n') ?? false;
  const parts: Stroke[] = [];
  for (const [index, part] of (text?.replace(/\n$/, '').split(REFERENCE) ?? []).entries()) {
    if (index % 2 === 0) parts.push(plain(part));
    else if (part.startsWith('$$')) parts.push(plain(part.slice(1)));
    else if (part.startsWith('${file:')) parts.push(plain(await fileText(context, part)));
    else parts.push({ ...plain(part), data: expandSecrets(part, context.server, context.secrets, secrets) });
  }
  const whole = parts.map(({ data }) => data).join('');
  requireWithin('text', whole, limits.terminalInputBytes, UPLOAD);

  const { applicationKeys, bracketedPaste } = backend.modes;
  // An editor takes pasted text for content even where it would take typed text for commands.
  const paste =
    bracketedPaste &&
    !backend.screenState().fullScreen &&
    /[\n\t]./s.test(whole) &&
    !/[\0-\x08\x0b-\x1f\x7f]/.test(whole);
  if (paste && whole.includes('\t') && backend.shell?.name === 'fish' && !backend.shell.running)
    throw new Refusal(
      'invalid_arguments',
      'fish drops a tab that is pasted at its prompt. Write \\t, or use spaces.',
    );
  const typed = paste
    ? [{ data: whole, shown: parts.map(({ shown }) => shown).join(''), isKey: false }]
    : parts.flatMap((part) =>
        part.data === part.shown
          ? part.data
              .split(/([\0-\x1f\x7f])/)
              .map((piece, index) => (index % 2 ? key(piece.replace('\n', '\r')) : plain(piece)))
          : [part],
      );
  const keys = (args.keys ?? []).map((name) => key(keyData(name, applicationKeys)));
  const enter = args.enter ?? (text !== undefined && keys.length === 0);
  const strokes = [
    ...typed.filter(({ data }) => data !== ''),
    ...(endsLine ? [key('\r')] : []),
    ...keys,
    ...(enter && !(endsLine && keys.length === 0) ? [key('\r')] : []),
  ];
  const isPlain = ({ data, shown }: Stroke) => data === shown && /^[^\0-\x1f\x7f]/.test(data);
  return { strokes, paste, secrets, hasPlainText: [...parts, ...strokes].some(isPlain) };
}
