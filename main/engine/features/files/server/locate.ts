import { Refusal, withAdvice } from '../../../../contract/refusal.ts';
import type { FileEntry } from '../../../../contract/views.ts';
import { absolutePath, type Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import * as sftp from '../sftp/paths.ts';
import { inheritanceCommand, readInheritances, type Inheritance } from './inheritance.ts';
import { readDetails } from './listing.ts';
import { fileError } from './errors.ts';
import { shellFunctions, statCommands } from './shell-functions.ts';
import { readSnapshot, type PathSnapshot } from './snapshot.ts';

/** A path on a server, with its links followed. */
export interface ResolvedPath {
  asked: string;
  path: string;
  /** The path itself if it is a folder, else the nearest folder above it that exists. */
  base: string;
  baseWritable: boolean;
  /** Of `base`, if a snapshot was asked for. */
  inheritance: Inheritance;
  umask: number;
  privateFolder: string;
  entry: FileEntry | undefined;
  /** Of `path`, if it was asked for. */
  snapshot: PathSnapshot;
  /** The start of a file that can be read. */
  head: Buffer | undefined;
  /** Whether `head` is all of it. */
  whole: boolean;
}

const [LOOP, NOT_A_FOLDER] = [90, 91];

const NOTHING_INHERITED: Inheritance = { owner: { uid: 0, gid: 0 }, setgid: false, aclMode: undefined };

const RESOLVE = `hops=0
while [ -L "$path" ]; do
  hops=$((hops + 1)); [ $hops -le 40 ] || exit ${LOOP}
  target=$(readlink "$path"; echo x); target=\${target%?x}
  case $target in /*) path=$target ;; *) path=\${path%/*}/$target ;; esac
  while [ "$path" != / ] && [ "$path" != "\${path%/}" ]; do path=\${path%/}; done
done
base=$path rest=
while [ ! -d "$base" ]; do
  [ -z "$rest" ] || absent "$base" || { printf %s "$base"; exit ${NOT_A_FOLDER}; }
  rest=/\${base##*/}$rest; base=\${base%/*}; base=\${base:-/}
done
cd -P "$base" 2>/dev/null || { echo "$base: Permission denied" >&2; exit 1; }
base=$PWD; path=\${base%/}$rest; path=\${path:-/}`;

/** One round trip: follows links, and takes the details, the start of the content and, to change it, a snapshot. */
export async function locate(
  remote: Remote,
  given: string,
  want: { bytes: number; snapshot?: boolean },
): Promise<ResolvedPath> {
  const asked = absolutePath(given, remote.facts);
  if (remote.facts.sftpOnly) return sftp.locate(remote, asked, want);
  const script = `${shellFunctions(remote.facts)}path=${quote(asked)}
${RESOLVE}
printf '%s\\0' "$path" "$base" "$([ -w "$base" ] && echo yes)" "$(umask)" "$private"
${statCommands(remote.facts).details} "$path" 2>/dev/null; printf '\\0'
${want.snapshot ? inheritanceCommand(remote.facts, ['"$base"']) : ':'}; printf '\\0'
${want.snapshot ? 'snapshot "$path"' : ''}
printf '\\0//\\0'
if [ -f "$path" ] && [ -r "$path" ]; then printf C; head -c ${want.bytes + 1} "$path"; fi`;
  const { code, stdout, stderr } = await query(remote.host, remote.access, script);
  if (code === LOOP) throw new Refusal('file_failed', `${asked} is a loop of links.`);
  if (code === NOT_A_FOLDER)
    throw new Refusal('not_found', `${stdout.toString()} is not a folder, so ${asked} cannot exist.`);
  if (code !== 0) throw fileError(remote, `${asked} cannot be read`, stderr);

  let at = 0;
  const field = () => stdout.toString('utf8', at, (at = stdout.indexOf(0, at) + 1) - 1);
  const [path, base, writable, umask, privateFolder, details, inherited] = [
    field(),
    field(),
    field(),
    field(),
    field(),
    field(),
    field(),
  ];
  if (/\/\.\.?(\/|$)|\/\/./.test(path)) {
    throw new Refusal('not_found', `${asked} leads through a folder that does not exist.`);
  }
  if (path.includes('\ufffd') && !asked.includes('\ufffd'))
    throw new Refusal(
      'file_failed',
      withAdvice(`${asked} leads to a name that is not UTF-8.`, 'Use remote_exec for it.'),
    );
  const end = stdout.indexOf('\0//\0', at);
  const content = stdout.length > end + 4 ? stdout.subarray(end + 5) : undefined;
  return {
    asked,
    path,
    base,
    baseWritable: writable === 'yes',
    inheritance: readInheritances(inherited)[0] ?? NOTHING_INHERITED,
    umask: parseInt(umask, 8),
    privateFolder,
    entry: readDetails(details)[0],
    snapshot: readSnapshot([path], stdout.subarray(at, end)),
    head: content?.subarray(0, want.bytes),
    whole: content !== undefined && content.length <= want.bytes,
  };
}

/** The path's entry, which must be a folder or a file that can be read. */
export function requireEntry(resolved: ResolvedPath, remote: Remote): FileEntry {
  const { entry, path } = resolved;
  if (!entry) {
    throw new Refusal(
      'not_found',
      `${resolved.asked} does not exist${path === resolved.asked ? '' : ` (it leads to ${path})`}.`,
    );
  }
  if (entry.kind === 'other')
    throw new Refusal('file_failed', `${path} is a device, a socket or a pipe, not a file.`);
  if (entry.kind === 'file' && !resolved.head) {
    throw fileError(remote, `${path} cannot be read`, 'Permission denied');
  }
  return entry;
}
