/** What a file or a pipe holds. It is described, and only read where a comparison or a diff needs it. */
import { printBytes, quote } from '../../../platform/shell/quote.ts';
import { hasPlaceholder } from './placeholders.ts';

/** With none of `bytes`, `file` and `script`, it is unknown. */
export interface Content {
  readonly size?: number | undefined;
  readonly bytes?: Buffer;
  /** The real path that holds it now, before the command runs. */
  readonly file?: string;
  /** A read-only script that prints it. */
  readonly script?: string;
  /** The real files that `joined` and `filtered` have put into the script. */
  readonly sources?: readonly string[];
}

/** Goes before any program of a read-only script that could take long. */
export const TIMED = 'timeout 5';

const MAX_BYTES = 16 * 1024 * 1024;
const MAX_SCRIPT = 256 * 1024;

export const UNKNOWN_CONTENT: Content = {};
export const EMPTY: Content = { size: 0, bytes: Buffer.alloc(0) };

export function textContent(text: string): Content {
  if (hasPlaceholder(text)) return UNKNOWN_CONTENT;
  const bytes = Buffer.from(text);
  return { size: bytes.length, bytes };
}

/** A command that prints the content, if it is known. */
export function printerOf({ bytes, file, script }: Content): string | undefined {
  if (bytes && bytes.length <= MAX_SCRIPT) return printBytes(bytes);
  return file === undefined ? script : `${TIMED} cat ${quote(file)}`;
}

export const sourcesOf = ({ file, sources = [] }: Content) => (file === undefined ? sources : [file]);

export function joined(first: Content, second: Content): Content {
  if (first.size === 0) return second;
  if (second.size === 0) return first;
  const size = first.size === undefined || second.size === undefined ? undefined : first.size + second.size;
  if (first.bytes && second.bytes && (size ?? 0) <= MAX_BYTES)
    return { size, bytes: Buffer.concat([first.bytes, second.bytes]) };
  const [one, two] = [printerOf(first), printerOf(second)];
  if (!one || !two || one.length + two.length > MAX_SCRIPT) return { size };
  const sources = [...new Set([...sourcesOf(first), ...sourcesOf(second)])];
  return { size, script: `{ ${one} && ${two}; }`, sources };
}

/** What a read-only `filter` makes of the content on its input. */
export function filtered(content: Content, filter: string): Content {
  const source = printerOf(content);
  if (!source || source.length > MAX_SCRIPT || hasPlaceholder(filter)) return UNKNOWN_CONTENT;
  const script =
    content.file === undefined ? `{ ${source} | ${filter}; }` : `${filter} <${quote(content.file)}`;
  return { script, sources: sourcesOf(content) };
}
