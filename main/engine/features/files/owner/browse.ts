import type { FileAnswers, Place } from '../../../../contract/file-manager.ts';
import { limits } from '../../../../contract/limits.ts';
import type { PathView } from '../../../../contract/views.ts';
import { absolutePath, type Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { kindOf } from '../path-state.ts';
import { fileError } from '../server/errors.ts';
import { list } from '../server/listing.ts';
import { locate, requireEntry } from '../server/locate.ts';
import { statsAt } from '../sftp/paths.ts';
import { editorText, formatInWords } from '../text/editor-text.ts';
import { decodeFile, decodeStart } from '../text/encoding.ts';
import { needsRoot, onServer, type OwnerDeps } from './access.ts';

export const openPath = (deps: OwnerDeps, place: Place) =>
  onServer(deps, place, async (remote, server): Promise<PathView> => {
    try {
      const resolved = await locate(remote, place.path, { bytes: limits.editBytes });
      const { path, head, whole } = resolved;
      const entry = requireEntry(resolved, remote);
      if (head) {
        const file = (whole ? decodeFile : decodeStart)(head, server.encoding);
        const [text, format] = file ? [editorText(file.text), formatInWords(file)] : [null, ''];
        return { kind: 'file', path, entry, text, format, truncated: !whole };
      }
      const { entries, truncated } = await list(remote, path, { recursive: false, hidden: true });
      return { kind: 'folder', path, entries, truncated };
    } catch (error) {
      if (!needsRoot(deps, place, error)) throw error;
      return { kind: 'denied', path: absolutePath(place.path, remote.facts) };
    }
  });

/** A link to a folder counts as a folder, and a link to nothing as a file. */
export async function findTaken(
  remote: Remote,
  folder: string,
  names: string[],
): Promise<FileAnswers['findTaken']> {
  if (remote.facts.sftpOnly) {
    const pathOf = (name: string) => absolutePath(`${folder}/${name}`, remote.facts);
    const paths = names.map(pathOf);
    const [own, followed] = await Promise.all([statsAt(remote, paths), statsAt(remote, paths, 'stat')]);
    return names
      .filter((name) => own.has(pathOf(name)))
      .map((name) => ({ name, isFolder: kindOf(followed.get(pathOf(name))?.mode ?? 0) === 'folder' }));
  }
  const script = `cd ${quote(absolutePath(folder, remote.facts))} || exit
for name in ${names.map(quote).join(' ')}; do
  if [ -d "./$name" ]; then printf d; elif [ -e "./$name" ] || [ -L "./$name" ]; then printf f; else printf .; fi
done`;
  const { code, stdout, stderr } = await query(remote.host, remote.access, script);
  if (code !== 0) throw fileError(remote, `${folder} cannot be opened`, stderr);
  const kinds = stdout.toString();
  return names.flatMap((name, at) => (kinds[at] === '.' ? [] : { name, isFolder: kinds[at] === 'd' }));
}
