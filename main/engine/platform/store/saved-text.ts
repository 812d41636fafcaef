import iconv from 'iconv-lite';

/** The text of a file that a person saved: UTF-8 or, by its byte order mark, UTF-16, with any line ends. */
export function decodeSavedText(bytes: Buffer): string {
  const utf16 = /^(fffe|feff)/.test(bytes.toString('hex', 0, 2));
  return iconv.decode(bytes, utf16 ? 'utf-16' : 'utf-8').replace(/\r\n?/g, '\n');
}
