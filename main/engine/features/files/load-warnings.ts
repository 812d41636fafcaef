/** A load masks nothing, so the owner is asked first where it may carry secrets. */
import { posix } from 'node:path';
import { excluding } from './server/listing.ts';
import type { ResolvedPath } from './server/locate.ts';
import { decodeStart } from './server/text.ts';
import { maskOf } from './diffs.ts';
import type { Planning } from '../../core/pipeline/tool.ts';

/** The readable runs in binary data. Noise, taken for text, spells `pw=` sooner or later. */
const wordsIn = (bytes: Buffer) =>
  bytes
    .toString('latin1')
    .match(/[ -~\t\r\n]{16,}/g)
    ?.join('\n');

function secretContentWarnings(planning: Planning, path: string, text: string | undefined): string[] {
  return text && maskOf(planning, text).count > 0 ? [`${path} holds what look like secrets.`] : [];
}

export function folderContentWarnings(
  planning: Planning,
  folder: string,
  exclude: string[],
  suspects: Map<string, string> | undefined,
): string[] {
  if (!suspects) return [`${folder} holds too much text to search for secrets.`];
  const isExcluded = excluding(exclude);
  const warnings: string[] = [];
  for (const [name, lines] of suspects) {
    if (warnings.length === 10) break;
    if (isExcluded(name)) continue;
    // The search finds a key's first line, but not always its body.
    if (/-----BEGIN [A-Z ]*PRIVATE KEY/.test(lines))
      warnings.push(`${posix.join(folder, name)} holds a private key.`);
    else warnings.push(...secretContentWarnings(planning, posix.join(folder, name), lines));
  }
  return warnings;
}

export function fileContentWarnings(planning: Planning, { path, head }: ResolvedPath): string[] {
  const text = head && (decodeStart(head, planning.server.encoding)?.text ?? wordsIn(head));
  return secretContentWarnings(planning, path, text);
}
