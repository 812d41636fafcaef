import { expandBraces, readPieces, type Piece } from './pieces.ts';

export interface Word {
  /** The value without quotes. A home folder reads `~`; other expansions keep their source. */
  text: string;
  /** `glob` may become several words; `dynamic` is known only at run time. */
  kind: 'literal' | 'glob' | 'dynamic';
}

export const literal = (text: string): Word => ({ text, kind: 'literal' });

export const texts = (words: readonly Word[]): string[] => words.map((word) => word.text);

export const programName = (word: Word | undefined): string =>
  word ? word.text.slice(word.text.lastIndexOf('/') + 1) : '';

export const isHome = (piece: Piece, index: number): boolean =>
  index === 0 && piece.kind === 'variable' && piece.name === 'HOME';

export function toWord(allPieces: Piece[]): Word {
  const pieces = allPieces.filter((piece) => piece.kind !== 'quoted' || piece.text !== '');
  let text = '';
  let isGlob = false;
  let isDynamic = false;
  let inBracket = false;
  for (const [index, piece] of pieces.entries()) {
    if (isHome(piece, index) && (pieces[1]?.text ?? '/').startsWith('/')) {
      text = '~';
      continue;
    }
    text += piece.text;
    if (piece.kind === 'bare') {
      inBracket ||= piece.text.includes('[');
      isGlob ||= /[*?]/.test(piece.text) || (inBracket && piece.text.includes(']'));
    } else isDynamic ||= piece.kind !== 'quoted';
  }
  return { text, kind: isDynamic ? 'dynamic' : isGlob ? 'glob' : 'literal' };
}

export function readWords(source: string, withBraces = true): Word[] {
  if (/^[\w./=:@%+-]+$/.test(source)) return [literal(source)];
  const pieces = readPieces(source);
  return (withBraces ? expandBraces(pieces) : [pieces]).map(toWord);
}

/** One program with its arguments and redirections. A bare redirection has no words. */
export interface SimpleCommand {
  words: Word[];
  writes: Word[];
  reads: Word[];
  /** The text of a here-document or here-string. */
  input?: string;
  pipedFrom?: SimpleCommand;
}

export const simpleCommand = (words: Word[] = []): SimpleCommand => ({ words, writes: [], reads: [] });

export function addRedirection(command: SimpleCommand, operator: string, target: Word): void {
  if (operator.endsWith('&') && /^(\d+-?|-)$/.test(target.text)) return;
  if (operator === '<<<') command.input = target.text;
  else if (operator.includes('>')) command.writes.push(target);
  else if (operator === '<') command.reads.push(target);
}
