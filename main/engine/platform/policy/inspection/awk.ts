import { matchAt } from '../shell/pieces.ts';
import type { Call } from './rule.ts';

/** Searched in the whole program, strings included, so that no doubt about quoting can hide one. */
const REACHES_OUT = /system(?![\w/])|getline|extension|ENVIRON|ARG[VC]|SYMTAB|@|\\\n/;
const STRING = /"(?:[^"\\\n]|\\.)*"/y;
const PATTERN = /\/(?:\\.|\[\^?(?:\[:[a-z]+:\]|[^[\]/\\\n^])+\]|[^/\\[\n])+\//y;
const BEFORE_PATTERN = /(^|[(,~!{};&|])$/;
const BEFORE_DIVISION = /(\$\d+|\]|\b\d+|\b[A-Za-z_]\w*)$/;
const KEYWORD_AT_END = /(print|printf|return|exit|length|else|do|in|case)$/;

const mayRedirect = (code: string) => /[>|]/.test(code.replace(/(?<![>|])(>=|\|\|)/g, ''));

/** The program without its strings and patterns, or undefined where builds of awk could split it differently. */
function codeOnly(program: string): string | undefined {
  let code = '';
  for (let at = 0; at < program.length;) {
    const char = program.charAt(at);
    let token: string | undefined = char;
    if (char === '#') return undefined;
    if (char === '"') token = matchAt(STRING, program, at)?.[0];
    if (char === '/') {
      const before = code.trimEnd().slice(-64);
      if (BEFORE_PATTERN.test(before)) token = matchAt(PATTERN, program, at)?.[0];
      else if (!BEFORE_DIVISION.test(before) || KEYWORD_AT_END.test(before)) return undefined;
      else if (code.includes('\n', code.trimEnd().length)) return undefined;
    }
    if (token === undefined) return undefined;
    code += token.length > 1 ? '""' : char;
    at += token.length;
  }
  return code;
}

/** Without getline, `>` and `|` reach a file or a program only inside a print statement. */
function redirects(program: string): boolean {
  const firstPrint = program.indexOf('print');
  if (firstPrint < 0 || !mayRedirect(program.slice(firstPrint))) return false;
  const code = codeOnly(program);
  return code === undefined || (code.match(/print[^;}]*/g) ?? []).some(mayRedirect);
}

export function awkObjection({ operands: [program] }: Call): string | undefined {
  if (program?.kind !== 'literal') return 'awk needs a quoted program.';
  const feature = REACHES_OUT.exec(program.text)?.[0];
  if (feature) return `The awk program uses ${feature.trim()}, which can reach beyond its input.`;
  return redirects(program.text) ? 'The awk program may send its output to a file or a program.' : undefined;
}
