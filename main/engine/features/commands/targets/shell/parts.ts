/** Splits a word or a here-document into its text and its expansions. */
import { expandBraces, matchAt, readPiece, type Piece } from '../../../../platform/policy/shell/pieces.ts';

/** `${name%argument}` and its kin. */
export interface Parameter {
  kind: 'parameter';
  name: string;
  operator: string;
  argument: Part[];
  inQuotes: boolean;
}

/** `$((left + right))`, where each is a number or a name. */
export interface Sum {
  kind: 'sum';
  left: string;
  operator: string;
  right: string;
}

/** `unsupported` may do anything, while `untold` only has a value that is not known. `ansi` is bash's `$'…'`. */
export type Part = Piece | Parameter | Sum | { kind: 'untold' } | { kind: 'ansi'; text: string };

const PARAMETER =
  /\$\{([A-Za-z_]\w*|\d|@)(?:(:?[-?]|%%?|##?|\/\/?)((?:[^{}'"`$\\]|\\[./]|\$\w+(?!\w)|\$\{\w+\}|"[^"{}`\\(]*")*))?\}/y;
const SUM = /\$\(\( *\$?(\w+) *([-+*]) *\$?(\w+) *\)\)/y;
const BACKTICKS = /`([^`\\]*)`/y;
const DOCUMENT_TEXT = /[^\\$`]+|\\(?![\\$`\n])|\$(?![\w{([?$!#@*-])/y;
const RANGE = /^(0|[1-9]\d{0,8})\.\.(0|[1-9]\d{0,8})$/;
const MAX_RANGE = 64;

/** In the argument of a parameter, spaces and the like are plain text. */
const readArgument = (source: string): Part[] =>
  readParts(source).map((part) =>
    part.kind === 'unsupported' && /^[\s;&|<>()]$/.test(part.text) ? { ...part, kind: 'bare' } : part,
  );

function readPart(source: string, at: number, inQuotes: boolean): [Part, number] {
  const parameter = matchAt(PARAMETER, source, at);
  if (parameter) {
    const [whole, name = '', operator, argument = ''] = parameter;
    const part: Part = operator
      ? { kind: 'parameter', name, operator, argument: readArgument(argument), inQuotes }
      : { kind: 'variable', text: whole, name, inQuotes };
    return [part, at + whole.length];
  }
  const [sum, left = '', operator = '', right = ''] = matchAt(SUM, source, at) ?? [];
  if (sum && !/\$\d/.test(sum)) return [{ kind: 'sum', left, operator, right }, at + sum.length];
  const [text, script = ''] = matchAt(BACKTICKS, source, at) ?? [];
  if (text) return [{ kind: 'substitution', text, script, inQuotes }, at + text.length];
  const [piece, end] = readPiece(source, at, inQuotes);
  const isAnsi = piece.kind === 'quoted' && source.startsWith("$'", at);
  return [isAnsi ? { kind: 'ansi', text: piece.text } : piece, end];
}

export function readParts(source: string): Part[] {
  const parts: Part[] = [];
  let inQuotes = false;
  for (let at = 0; at < source.length;) {
    if (source[at] === '"') {
      inQuotes = !inQuotes;
      if (inQuotes) parts.push({ kind: 'quoted', text: '' });
      at++;
    } else {
      const [part, end] = readPart(source, at, inQuotes);
      parts.push(part);
      at = end;
    }
  }
  return inQuotes ? [...parts, { kind: 'unsupported', text: ' ' }] : parts;
}

/** The body of a here-document whose delimiter has no quotes. */
export function readDocument(body: string): Part[] {
  const parts: Part[] = [];
  for (let at = 0; at < body.length;) {
    const text = matchAt(DOCUMENT_TEXT, body, at)?.[0];
    const [part, end]: [Part, number] = text
      ? [{ kind: 'quoted', text }, at + text.length]
      : readPart(body, at, true);
    parts.push(part);
    at = end;
  }
  return parts;
}

const isBare = (part: Part | undefined, text: string) => part?.kind === 'bare' && part.text === text;

/** `{1..3}` as `{1,2,3}`, for what stands between the braces. */
function spellRange(piece: Piece): Piece[] {
  const [, from, to] = (piece.kind === 'bare' ? RANGE.exec(piece.text) : null) ?? [];
  const length = Number(to) - Number(from) + 1;
  if (!(length > 1 && length <= MAX_RANGE)) return [piece];
  return Array.from({ length: 2 * length - 1 }, (_, index) => ({
    kind: 'bare',
    text: index % 2 === 0 ? String(Number(from) + index / 2) : ',',
  }));
}

/** The words that bash makes of `a{b,c}`. Undefined for a word without such a list. */
export function braceWords(parts: Part[]): Part[][] | undefined {
  if (!parts.some((part) => isBare(part, '{'))) return undefined;
  const originals = new Map<Piece, Part>();
  const pieces = parts.flatMap((part, index): Piece[] => {
    const opens = isBare(parts[index + 1], '{');
    if (part.kind === 'bare')
      return isBare(parts[index - 1], '{') && isBare(parts[index + 1], '}') ? spellRange(part) : [part];
    // `$a{b,c}` is `$ab $ac`.
    if (part.kind === 'variable' && opens && !part.inQuotes && !part.text.endsWith('}'))
      return [{ kind: 'unsupported', text: part.text }];
    const standIn: Piece = { kind: 'quoted', text: '' };
    originals.set(standIn, part);
    return [standIn];
  });
  const words = expandBraces(pieces);
  if (words[0] === pieces) return undefined;
  return words.map((word) => word.map((piece) => originals.get(piece) ?? piece));
}
