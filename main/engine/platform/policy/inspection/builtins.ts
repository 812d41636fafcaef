import { texts, type Word } from '../shell/words.ts';
import type { Recognition } from './rule.ts';

const FILE_TEST =
  /^(! )?(-[bcdefghkLnprsSuwxz] [^ ]*|[^- ][^ ]* (=|!=|-eq|-ne|-lt|-le|-gt|-ge|-nt|-ot) [^ ]*)$/;

const isFileTest = (args: string[]): boolean =>
  FILE_TEST.test(args.map((arg) => arg.replaceAll(' ', '_')).join(' '));

/** Only conversions that neither assign to a variable (`%n`) nor differ between shells. */
const isPlainFormat = (format: string) =>
  !format.startsWith('-') && !format.replace(/%%|%-?\d{0,3}(\.\d{1,3})?[sdf]/g, '').includes('%');

/** Built-ins whose arguments do not follow the usual grammar of options and operands. */
export function recogniseBuiltin(name: string, args: Word[]): Recognition | undefined {
  if (name === 'echo') {
    const isKnown = args.every((word) => word.kind !== 'dynamic');
    return isKnown ? { reads: [] } : { objection: 'What echo would print is known only when it runs.' };
  }
  if (name !== 'printf' && name !== 'test' && name !== '[') return undefined;
  const values = texts(args);
  const isClosed = name !== '[' || values.pop() === ']';
  const isPlain = name === 'printf' ? isPlainFormat(values[0] ?? '-') : isClosed && isFileTest(values);
  if (isPlain && args.every((word) => word.kind === 'literal')) return { reads: [] };
  return { objection: `This use of ${name} is not a recognised inspection.` };
}
