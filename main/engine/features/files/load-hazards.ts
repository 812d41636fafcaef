/** A load masks nothing, so the owner is asked first where it may carry secrets. */
import { posix } from 'node:path';
import { hazard, type Hazard } from '../../../contract/hazards.ts';
import type { FileContext } from './context.ts';
import { maskOf } from './diffs.ts';
import { excludeMatcher } from './server/listing.ts';
import type { ResolvedPath } from './server/locate.ts';
import { decodeStart } from './text/encoding.ts';

/** The readable runs in binary data. Noise, taken for text, spells `pw=` sooner or later. */
const wordsIn = (bytes: Buffer) =>
  bytes
    .toString('latin1')
    .match(/[ -~\t\r\n]{16,}/g)
    ?.join('\n');

function secretContentHazards(context: FileContext, path: string, text: string | undefined): Hazard[] {
  return text && maskOf(context, text).count > 0
    ? [hazard('secret_file', path, `${path} holds what look like secrets.`)]
    : [];
}

export function folderContentHazards(
  context: FileContext,
  folder: string,
  exclude: string[],
  suspects: Map<string, string> | undefined,
): Hazard[] {
  if (!suspects) return [hazard('unchecked', folder, `${folder} holds too much text to search for secrets.`)];
  const isExcluded = excludeMatcher(exclude);
  const hazards: Hazard[] = [];
  for (const [name, lines] of suspects) {
    if (hazards.length === 10) break;
    if (isExcluded(name)) continue;
    const path = posix.join(folder, name);
    // The search finds a key's first line, but not always its body.
    if (/-----BEGIN [A-Z ]*PRIVATE KEY/.test(lines))
      hazards.push(hazard('secret_file', path, `${path} holds a private key.`));
    else hazards.push(...secretContentHazards(context, path, lines));
  }
  return hazards;
}

export function fileContentHazards(context: FileContext, { path, head }: ResolvedPath): Hazard[] {
  const text = head && (decodeStart(head, context.server.encoding)?.text ?? wordsIn(head));
  return secretContentHazards(context, path, text);
}
