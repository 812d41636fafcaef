/** A part of one shell word. `text` is the value, or the source where the value is known only at run time. */
export type Piece =
  | { kind: 'quoted' | 'bare' | 'unsupported'; text: string }
  | { kind: 'variable'; text: string; name: string; inQuotes: boolean }
  | { kind: 'substitution'; text: string; script: string; inQuotes: boolean };

const BARE_RUN = /[^\s'"\\$`;&|<>(){},]+|[{},]/y;
const QUOTED_RUN = /[^"\\$`]+/y;
const VARIABLE = /\$(?:([A-Za-z_]\w*|[\d?$!#@*-])|\{([A-Za-z_]\w*)\})/y;
const ANSI_QUOTED = /\$'((?:[^'\\]|\\.){0,4096})'/sy;
const ANSI_ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\\': '\\', "'": "'", '"': '"' };

export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function endOfParentheses(source: string, open: number): number {
  let depth = 0;
  let quote = '';
  for (let index = open; index < source.length; index++) {
    const char = source.charAt(index);
    if (char === '\\' && quote !== "'") index++;
    else if (quote) quote = char === quote ? '' : quote;
    else if (char === '"' || char === "'") quote = char;
    else if (char === '(') depth++;
    else if (char === ')' && --depth === 0) return index + 1;
  }
  return -1;
}

function decodeAnsi(body: string): { text: string; exact: boolean } {
  let exact = true;
  const text = body.replace(/\\(x[\da-f]{1,2}|[0-7]{1,3}|.)/gis, (whole, code: string) => {
    const simple = ANSI_ESCAPES[code];
    if (simple) return simple;
    exact = false;
    const value = code.startsWith('x') ? parseInt(code.slice(1), 16) : parseInt(code, 8);
    return Number.isNaN(value) ? whole : String.fromCharCode(value);
  });
  return { text, exact };
}

function readExpansion(source: string, at: number, inQuotes: boolean): [Piece, number] {
  const variable = matchAt(VARIABLE, source, at);
  if (variable) {
    const name = variable[1] ?? variable[2] ?? '';
    return [{ kind: 'variable', text: variable[0], name, inQuotes }, at + variable[0].length];
  }
  const ansi = inQuotes ? null : matchAt(ANSI_QUOTED, source, at);
  if (ansi) {
    const { text, exact } = decodeAnsi(ansi[1] ?? '');
    return [{ kind: exact ? 'quoted' : 'unsupported', text }, at + ansi[0].length];
  }
  const next = source.charAt(at + 1);
  if (next === '(' && source[at + 2] !== '(') {
    const end = endOfParentheses(source, at + 1);
    if (end < 0) return [{ kind: 'unsupported', text: source.slice(at) }, source.length];
    const text = source.slice(at, end);
    return [{ kind: 'substitution', text, script: text.slice(2, -1), inQuotes }, end];
  }
  const isLiteral = inQuotes ? /["|)/ \\]/.test(next) : next === '';
  const isContinued = source.startsWith('\\\n', at + 1);
  return [{ kind: isLiteral && !isContinued ? 'quoted' : 'unsupported', text: '$' }, at + 1];
}

export function readPiece(source: string, at: number, inQuotes: boolean): [Piece, number] {
  const char = source.charAt(at);
  if (char === '$') return readExpansion(source, at, inQuotes);
  if (char === '\\') {
    const next = source.charAt(at + 1);
    if (next === '\n') return [{ kind: inQuotes ? 'quoted' : 'unsupported', text: '' }, at + 2];
    const text = inQuotes && !'"\\$`'.includes(next) ? char + next : next;
    return [{ kind: next === '' ? 'unsupported' : 'quoted', text }, at + 2];
  }
  const end = char === "'" && !inQuotes ? source.indexOf("'", at + 1) : -1;
  if (end >= 0) return [{ kind: 'quoted', text: source.slice(at + 1, end) }, end + 1];
  const run = matchAt(inQuotes ? QUOTED_RUN : BARE_RUN, source, at)?.[0];
  if (run === undefined) return [{ kind: 'unsupported', text: char }, at + 1];
  return [{ kind: inQuotes ? 'quoted' : 'bare', text: run }, at + run.length];
}

/** Reads the source of one word by the shell's quoting rules, whatever the parser made of its inside. */
export function readPieces(source: string): Piece[] {
  const pieces: Piece[] = [];
  let inQuotes = false;
  for (let at = 0; at < source.length;) {
    if (source[at] === '"') {
      inQuotes = !inQuotes;
      pieces.push({ kind: 'quoted', text: '' });
      at++;
    } else {
      const [piece, end] = readPiece(source, at, inQuotes);
      pieces.push(piece);
      at = end;
    }
  }
  if (inQuotes) pieces.push({ kind: 'unsupported', text: '' });
  return pieces;
}

const MAX_BRACE_WORDS = 64;

/** Expands plain `{a,b}` lists, which dash lacks. Ranges and nested lists are marked unsupported. */
export function expandBraces(pieces: Piece[]): Piece[][] {
  const bare = pieces.map((piece) => (piece.kind === 'bare' ? piece.text : '_')).join('');
  const inside = bare.slice(bare.indexOf('{') + 1, Math.max(0, bare.lastIndexOf('}')));
  if (!bare.includes('{') || !/,|\.\./.test(inside)) return [pieces];

  const unsupported: Piece[][] = [[...pieces, { kind: 'unsupported', text: '' }]];
  if (pieces.length > 4 * MAX_BRACE_WORDS) return unsupported;
  let words: Piece[][] = [[]];
  let choices: Piece[][] | undefined;
  for (const piece of pieces) {
    if (piece.kind !== 'bare' && piece.kind !== 'quoted') return unsupported;
    const mark = piece.kind === 'bare' ? piece.text : '';
    if (mark === '{') {
      if (choices) return unsupported;
      choices = [[]];
    } else if (mark === '}') {
      const list = choices ?? [];
      if (list.length < 2 || list.length * words.length > MAX_BRACE_WORDS) return unsupported;
      words = words.flatMap((word) => list.map((choice) => [...word, ...choice]));
      choices = undefined;
    } else if (!choices) for (const word of words) word.push(piece);
    else if (mark === ',') choices.push([]);
    else choices.at(-1)?.push(piece);
  }
  return choices ? unsupported : words.filter((word) => word.length > 0);
}
