/* eslint-disable no-control-regex -- typed text may hold control characters, which are keys */
/** Turns the arguments of a send into strokes. Secrets, variables and files are put in here, out of the model's sight. */
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { requireWithin } from '../../core/pipeline/tool.ts';
import { expandSecrets } from '../../core/plans/named-secrets.ts';
import type { TerminalContext } from './access.ts';
import { fileText, UPLOAD } from './file-reference.ts';
import { keyData } from './live/keys.ts';
import type { TerminalBackend } from './live/backend.ts';
import type { Stroke } from './live/typed-line.ts';
import { variableValue } from './variable-reference.ts';

/** A shell's `${env:-prod}` is no reference. PowerShell's `${env:ProgramFiles(x86)}` is none either, but may be escaped. */
const VARIABLE = /\$\{env:[A-Za-z_]\w{0,200}\}|\$\$\{env:[A-Za-z_][^}\n]{0,200}\}/;
const REFERENCE = /(\$?\$\{(?:secret|file):[^}\n]{0,4200}\})/;
const REFERENCE_OR_VARIABLE = new RegExp(`(${REFERENCE.source.slice(1, -1)}|${VARIABLE.source})`);

const NOT_EXPANDED =
  '${env:…} was typed as it stands, not expanded: no variable is listed for this server. The owner can list one on its Rules tab.';

export interface Input {
  strokes: Stroke[];
  paste: boolean;
  secrets: Set<string>;
  /** The values of the listed variables that it holds, by name. */
  variables: Map<string, string>;
  /** Whether it holds anything but named secrets, variables and keys that give no character. */
  hasPlainText: boolean;
  /** For the result. */
  note: string | undefined;
}

const key = (data: string): Stroke => ({ data, shown: data, isKey: true });
const plain = (data: string): Stroke => ({ data, shown: data, isKey: false });

export async function inputOf(
  context: TerminalContext,
  args: Arguments<'terminal_send'>,
  backend: TerminalBackend,
): Promise<Input> {
  const secrets = new Set<string>();
  const variables = new Map<string, string>();
  const text = args.text?.replace(/\r\n?/g, '\n');
  const endsLine = text?.endsWith('\n') ?? false;
  const parts: Stroke[] = [];
  const expands = context.server.variableNames.length > 0;
  const reference = expands ? REFERENCE_OR_VARIABLE : REFERENCE;
  for (const [index, part] of (text?.replace(/\n$/, '').split(reference) ?? []).entries()) {
    if (index % 2 === 0) parts.push(plain(part));
    else if (part.startsWith('$$')) parts.push(plain(part.slice(1)));
    else if (part.startsWith('${file:')) parts.push(plain(await fileText(context, part)));
    else if (part.startsWith('${env:')) {
      const name = part.slice('${env:'.length, -1);
      const data = variables.get(name) ?? (await variableValue(context, name));
      variables.set(name, data);
      parts.push({ ...plain(part), data });
    } else
      parts.push({ ...plain(part), data: expandSecrets(part, context.server, context.secrets, secrets) });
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
  const note = !expands && VARIABLE.test(text ?? '') ? NOT_EXPANDED : undefined;
  return { strokes, paste, secrets, variables, hasPlainText: [...parts, ...strokes].some(isPlain), note };
}
