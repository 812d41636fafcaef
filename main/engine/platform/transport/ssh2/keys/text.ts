// The text of a key file, however it was saved or pasted.
import { decodeSavedText } from '../../../store/saved-text.ts';
import { damaged, KeyProblem } from './problem.ts';

export const MAX_KEY_BYTES = 128 * 1024;

export interface PemBlock {
  label: string;
  /** The cipher and salt of a key that is locked in OpenSSL's traditional way. */
  lock: string | undefined;
  body: Buffer;
}

/** Without indentation, blank lines or the invisible characters that web pages add. */
export function keyText(bytes: Buffer): string {
  if (bytes.length > MAX_KEY_BYTES) {
    throw new KeyProblem(
      'not_a_key',
      `This file is over ${MAX_KEY_BYTES / 1024} KiB, too large to be an SSH key. Choose the key file itself.`,
    );
  }
  return decodeSavedText(bytes)
    .replace(/\p{Cf}/gu, '')
    .replace(/[^\S\n]+/g, ' ')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
    .join('\n');
}

/** The private key among a file's blocks. Line breaks do not matter: a one-line field turns them to spaces. */
export function privateBlock(text: string): PemBlock | undefined {
  const begin = /-----BEGIN ((?:[A-Z]+ )?PRIVATE KEY)-----/.exec(text);
  const label = begin?.[1];
  if (!begin || !label) return undefined;
  const end = text.indexOf(`-----END ${label}-----`, begin.index);
  if (end < 0) throw damaged();
  const inside = text.slice(begin.index + begin[0].length, end);
  const headers = /^\s*Proc-Type: ?4,ENCRYPTED\s*DEK-Info: ?([\w-]+,[\dA-Fa-f]+)\s/.exec(inside);
  return { label, lock: headers?.[1], body: Buffer.from(inside.slice(headers?.[0].length), 'base64') };
}

export function armour(label: string, body: Buffer, lock?: string): string {
  const headers = lock ? `Proc-Type: 4,ENCRYPTED\nDEK-Info: ${lock}\n\n` : '';
  const lines = body.toString('base64').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${headers}${lines}-----END ${label}-----\n`;
}
