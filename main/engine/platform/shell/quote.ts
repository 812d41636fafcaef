/** The only two ways by which data becomes shell text. */

/** One word of a POSIX shell that means exactly this text. */
export function quote(text: string): string {
  if (text.includes('\0')) throw new Error('A shell word cannot hold a NUL character.');
  return `'${text.replaceAll("'", "'\\''")}'`;
}

const PIECE_BYTES = 16 * 1024;

/** A command that prints exactly these bytes. printf is built in, so they appear in no process list. */
export function printBytes(bytes: Buffer): string {
  const pieces = [':'];
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    const format = bytes
      .toString('latin1', at, at + PIECE_BYTES)
      .replace(/^-|[^ -~]|['%\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
    pieces.push(`printf '${format}'`);
  }
  return `{ ${pieces.join(' &&\n')}; }`;
}
