/** Turns words into the arguments that a program gets. Undefined stands for arguments that are not known. */
import { quote } from '../../../../platform/shell/quote.ts';
import { cannotTell, PENDING, Unknown } from '../errors.ts';
import type { Frame } from '../pass.ts';
import { hasPlaceholder, placeholder } from '../placeholders.ts';
import { braceWords, type Parameter, type Part } from './parts.ts';
import { escapePattern, glob, isPattern, MAX_PATTERN } from './patterns.ts';
import { copyOf, pipe } from './scope.ts';
import { makeTemporary } from './temporary-files.ts';
import { edited, sumOf, valueOf } from './variables.ts';

/** `bare` text may be a pattern, and `split` text is also cut at spaces. A `break` parts the words of `"$@"`. */
interface Segment {
  text: string;
  kind: 'quoted' | 'bare' | 'split' | 'break';
}

const MAX_TEXT = 16 * 1024 * 1024;

const textOf = (segments: Segment[]) => segments.map(({ text }) => text).join('');
const patternOf = (segments: Segment[]) =>
  segments
    .map(({ text, kind }) => (kind === 'quoted' ? escapePattern(text) : text.replaceAll('\\', '\\\\')))
    .join('');
const notFollowed = ({ label }: Frame) =>
  cannotTell(label, 'it uses a feature of the shell that Gatehouse does not follow');

function dateOf(args: (string | undefined)[], { pass, scope }: Frame): string | undefined {
  if (args.some((arg) => arg === undefined || hasPlaceholder(arg))) return undefined;
  const words = args.map((arg = '') => quote(arg)).join(' ');
  if (!pass.shared.isInspection(`date ${words}`, scope.cwd?.path ?? '/')) return undefined;
  const text = placeholder(words);
  // Its value is needed last, but can come with the first answers.
  pass.attempt(() => pass.shared.disk.withToday(text));
  return text;
}

function substitute(source: string, frame: Frame): string | undefined {
  const { pass, scope } = frame;
  const script = pass.shared.read(source);
  const [only, ...more] = script.kind === 'sequence' ? script.statements : [];
  const special = /^\s*(date|mktemp)(\s|$)/.exec(source)?.[1];
  if (special && only?.kind === 'simple' && more.length + only.redirections.length === 0) {
    const args = expandWords(only.words.slice(1), frame);
    const text = special === 'date' ? dateOf(args, frame) : makeTemporary(args, frame);
    scope.last = true;
    if (text !== undefined) return text;
  }
  const output = pipe();
  const inner = copyOf(scope);
  if (scope.shell === 'bash') inner.options.delete('errexit');
  scope.last = pass.shared.follow(script, { ...frame, scope: inner, output, usesStatus: true });
  const text = pass.bytesOf(output.content)?.toString();
  if (text === undefined || /[\0\ufffd]/.test(text)) return undefined;
  let end = text.length;
  while (text[end - 1] === '\n') end--;
  return text.slice(0, end);
}

function parameterOf({ name, operator, argument }: Parameter, frame: Frame): string | undefined {
  const value = valueOf(name, frame);
  const isMissing = value === null || (value === '' && operator.startsWith(':'));
  if (/[-?]$/.test(operator) && value !== undefined && !isMissing) return value;
  if (operator.endsWith('?') && isMissing) throw cannotTell(frame.label, `the variable ${name} is empty`);
  const segments = segmentsOf(argument, frame);
  if (value === undefined || !segments) return undefined;
  if (!operator.endsWith('-')) return edited(value ?? '', operator, patternOf(segments), frame);
  // Quotes and a tilde in a default value mean different things inside and outside of double quotes.
  const isPlain = segments.every(({ text, kind }) => kind !== 'quoted' || !/[\s*?[./]/.test(text));
  return isPlain && !textOf(segments).startsWith('~') ? textOf(segments) : undefined;
}

function valueOfPart(part: Part, frame: Frame): string | undefined {
  switch (part.kind) {
    case 'bare':
    case 'quoted':
      return part.text;
    case 'untold':
      return undefined;
    case 'sum':
      return sumOf(part, frame);
    case 'substitution':
      return substitute(part.script, frame);
    case 'parameter':
      return parameterOf(part, frame);
    case 'variable': {
      const value = valueOf(part.name, frame);
      if (value === null && frame.scope.options.has('nounset'))
        throw cannotTell(frame.label, `the variable ${part.name} is not set`);
      return value === null ? '' : value;
    }
    case 'ansi':
    case 'unsupported':
      if (part.kind === 'ansi' && frame.scope.shell === 'bash') return part.text;
      throw notFollowed(frame);
  }
}

/** Goes through all the parts, since a later one may change files even if an earlier one is not known. */
function segmentsOf(parts: Part[], frame: Frame): Segment[] | undefined {
  const segments: Segment[] = [];
  let isKnown = true;
  for (const part of parts) {
    const isSplit = 'inQuotes' in part && !part.inQuotes;
    const kind = part.kind === 'bare' ? 'bare' : isSplit ? 'split' : 'quoted';
    if (part.kind === 'variable' && part.name === '@') {
      const words = frame.scope.parameters.slice(1);
      if (words.length === 0 && parts.length === 2 && segments[0]?.text === '') return [];
      for (const [index, text] of words.entries())
        segments.push(...(index > 0 ? [{ text: ' ', kind: 'break' } as const] : []), { text, kind });
      continue;
    }
    let text;
    try {
      text = valueOfPart(part, frame);
    } catch (error) {
      frame.pass.doubt(error);
    }
    isKnown &&= text !== undefined && text.length < MAX_TEXT;
    if (text !== undefined) segments.push({ text, kind });
    if (text && text.length > 100) frame.pass.count(text.length / 100);
  }
  return isKnown ? segments : undefined;
}

function withHome(parts: Part[]): Part[] {
  const [first, ...rest] = parts;
  if (first?.kind !== 'bare' || !first.text.includes('~')) return parts;
  if (first.text.startsWith('~/') || (first.text === '~' && rest.length === 0)) {
    const home: Part = { kind: 'variable', text: '~', name: 'HOME', inQuotes: true };
    return [home, { kind: 'bare', text: first.text.slice(1) }, ...rest];
  }
  // Another account's home, or a place where only some shells expand it.
  return /^~|^\w+=~|:~/.test(first.text) ? [{ kind: 'untold' }, ...rest] : parts;
}

/** As for an assignment: one text, neither split nor matched against files. */
export function expandText(parts: Part[], frame: Frame): string | undefined {
  const segments = segmentsOf(withHome(parts), frame);
  return segments && textOf(segments);
}

function fieldsOf(segments: Segment[]): Segment[][] {
  const fields: Segment[][] = [[]];
  for (const segment of segments) {
    if (segment.kind === 'break') fields.push([]);
    else if (segment.kind !== 'split') fields.at(-1)?.push(segment);
    else {
      for (const [index, text] of segment.text.split(/[ \t\n]+/).entries()) {
        if (index > 0) fields.push([]);
        if (text) fields.at(-1)?.push({ text, kind: 'bare' });
      }
    }
  }
  return fields.filter((field) => field.length > 0);
}

function matchFiles(field: Segment[], frame: Frame): (string | undefined)[] {
  const { pass, scope } = frame;
  const mayBePattern = field.some(({ text, kind }) => kind !== 'quoted' && /[*?[]/.test(text));
  const pattern = mayBePattern ? patternOf(field) : '';
  if (pattern.length > MAX_PATTERN) return [undefined];
  if (!isPattern(pattern)) return [textOf(field)];
  pass.needsServer = true;
  if (hasPlaceholder(pattern) || (pattern.includes('[^') && scope.shell !== 'bash')) return [undefined];
  const takesDots = () => pass.askShell(scope, 'cd / && echo .*').includes('..');
  const paths = pass.attempt(() => {
    pass.want(scope, [textOf(field).replace(/[^/]*[*?[][^]*/, '')]);
    const fs = pass.fileSystem(scope, (error) => {
      if (!(error instanceof Unknown)) throw error;
    });
    return glob(fs, pattern, { takesHidden: scope.options.has('dotglob'), takesDots });
  });
  if (!paths) return [undefined];
  return paths.length > 0 || scope.options.has('nullglob') ? paths : [textOf(field)];
}

function withBraces(parts: Part[], { pass, scope }: Frame): Part[][] {
  const words = braceWords(parts);
  if (!words || scope.shell === 'bash') return words ?? [parts];
  const answer = pass.attempt(() => pass.askShell(scope, 'echo {a,b}'));
  return answer === '{a,b}\n' ? [parts] : answer === 'a b\n' ? words : [[{ kind: 'untold' }]];
}

export function expandWords(words: Part[][], frame: Frame): (string | undefined)[] {
  const { pass, scope } = frame;
  const expanded = words
    .flatMap((word) => withBraces(word, frame))
    .flatMap((word) => {
      const segments = segmentsOf(withHome(word), frame);
      if (!segments || (scope.variables.has('IFS') && segments.some(({ kind }) => kind === 'split')))
        return [undefined];
      return fieldsOf(segments).flatMap((field) => matchFiles(field, frame));
    });
  if (pass.isPending && expanded.includes(undefined)) pass.needsServer = true;
  return expanded;
}

/** Throws unless the word gives exactly one path. */
export function expandPath(word: Part[], frame: Frame): string {
  const [path, ...more] =
    frame.scope.shell === 'bash' ? expandWords([word], frame) : [expandText(word, frame)];
  if (path !== undefined && more.length === 0) return path;
  if (frame.pass.isPending) throw PENDING;
  throw cannotTell(frame.label, 'the name of a file is known only when it runs');
}
