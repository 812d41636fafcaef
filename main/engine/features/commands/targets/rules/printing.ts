/** The commands whose output follows from their words or from the files that they name. */
import { posix } from 'node:path';
import { EMPTY, textContent, UNKNOWN_CONTENT } from '../content.ts';
import { FAILURE } from '../errors.ts';
import { hasPlaceholder } from '../placeholders.ts';
import type { Rule, Step } from '../rule.ts';

const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\\': '\\', 0: '\0' };

/** Undefined where an escape is one that shells disagree on. */
function unescape(text: string): string | undefined {
  const rest = text.replace(/\\([ntr\\]|0(?!\d))/g, '');
  return rest.includes('\\') ? undefined : text.replace(/\\(.)/g, (_, code: string) => ESCAPES[code] ?? '');
}

function echoed({ args, askShell }: Step): string | undefined {
  const count = args.findIndex((arg) => !/^-[ne]+$/.test(arg));
  const [flags, words] = count < 0 ? [args, []] : [args.slice(0, count), args.slice(count)];
  const text = words.join(' ');
  const isPortable = !text.includes('\\') && /^(-n)?$/.test(flags.join(''));
  if (/^-[neE]+$|^--(help|version)$/.test(words[0] ?? '') || hasPlaceholder(text)) return undefined;
  if (askShell && !isPortable) return askShell('echo "$@"', args);
  const line = flags.some((flag) => flag.includes('e')) ? unescape(text) : text;
  return line === undefined || flags.some((flag) => flag.includes('n')) ? line : `${line}\n`;
}

function formatted([format = '', ...values]: string[]): string | undefined {
  const parts = format.split(/(%.?)/s).map((part, index) => (index % 2 === 0 ? unescape(part) : part));
  let [text, used] = ['', 0];
  do {
    for (const [index, part] of parts.entries()) {
      if (part === undefined) return undefined;
      if (index % 2 === 0 || part === '%%') text += index % 2 === 0 ? part : '%';
      else if (part === '%s' || (part === '%d' && /^(0|-?[1-9]\d{0,14})$/.test(values[used] ?? '')))
        text += values[used++] ?? '';
      else return undefined;
    }
  } while (used > 0 && used < values.length);
  return text;
}

const printText = ({ print }: Step, text: string | undefined) =>
  print(text === undefined ? UNKNOWN_CONTENT : textContent(text));

export const PRINTING_RULES: Rule[] = [
  { programs: ': true', changes: 'nothing', apply: () => undefined },
  {
    programs: 'false',
    changes: 'nothing',
    apply() {
      throw FAILURE;
    },
  },
  {
    programs: 'echo',
    changes: 'nothing',
    apply: (step) => printText(step, step.isOutputUsed ? echoed(step) : ''),
  },
  {
    programs: 'printf',
    changes: 'nothing',
    apply(step) {
      const args = step.args[0] === '--' ? step.args.slice(1) : step.args;
      if (args.length === 0 || (args === step.args && args[0]?.startsWith('-'))) throw step.unknown();
      printText(step, formatted(args));
    },
  },
  {
    programs: 'basename dirname',
    changes: 'nothing',
    options: '',
    apply(step) {
      const [path, suffix = '', ...more] = step.operands;
      const isFolder = step.program === 'dirname';
      if (!path || path.includes('//') || more.length > 0 || (isFolder && suffix)) throw step.unknown();
      const name = isFolder ? posix.dirname(path) : posix.basename(path) || '/';
      printText(
        step,
        `${suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name}\n`,
      );
    },
  },
  {
    programs: 'cat',
    changes: 'nothing',
    options: '',
    apply(step) {
      if (step.operands.length === 0) {
        step.print(step.input());
        return;
      }
      step.fs.each(step.operands, (path) => {
        if (path === '-' || path === '/dev/null') step.print(path === '-' ? step.input() : EMPTY);
        else step.print(step.fs.read(step.fs.locate(path, true)));
      });
    },
  },
];
