import type { Desktop } from '../../../contract/desktop.ts';

/** Windows takes 2,560 bytes in one item, less than an RSA key. A character has up to four. */
const PIECE_CHARACTERS = 600;
const PIECE = new RegExp(`[^]{1,${PIECE_CHARACTERS}}`, 'gu');

const nameOf = (item: string, index: number) => (index === 0 ? item : `${item}/${index + 1}`);
const isFull = (piece: string) => Array.from(piece).length >= PIECE_CHARACTERS;

/** A long secret lies in several items. One that is not full is the last. */
export async function readItem(desktop: Desktop, item: string): Promise<string> {
  let value = '';
  for (let index = 0; ; index++) {
    const piece = (await desktop.getSecret(nameOf(item, index))) ?? '';
    value += piece;
    if (!isFull(piece)) return value;
  }
}

/** An empty value removes it. */
export async function writeItem(desktop: Desktop, item: string, value: string): Promise<void> {
  const pieces = value.match(PIECE) ?? [];
  for (const [index, piece] of pieces.entries()) await desktop.setSecret(nameOf(item, index), piece);
  for (let index = pieces.length; (await desktop.getSecret(nameOf(item, index))) !== null; index++) {
    await desktop.deleteSecret(nameOf(item, index));
  }
}
