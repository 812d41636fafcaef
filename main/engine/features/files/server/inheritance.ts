/** The mode and owner that a new file or folder gets from the folder in which it is made. */
import { Refusal, withAdvice } from '../../../../contract/refusal.ts';
import { onlySftp, type Facts, type Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { Owner } from '../path-state.ts';
import * as sftp from '../sftp/paths.ts';
import { fileError } from './errors.ts';
import { batches, statCommands } from './shell-functions.ts';

export const SETGID = 0o2000;

export interface Inheritance {
  owner: Owner;
  setgid: boolean;
  /** The permissions that the folder's default ACL allows. They apply in place of the umask. */
  aclMode: number | undefined;
}

/** What a call asks for. */
interface RequestedAttributes {
  mode?: number | undefined;
  folderMode?: number | undefined;
  owner?: Owner | undefined;
}

/** Without getfacl, a default ACL is still inherited, but the umask sets the mode. */
export function inheritanceCommand(facts: Facts, quotedFolders: string[]): string {
  const folders = quotedFolders.join(' ');
  return `{ ${statCommands(facts).traits} ${folders}; getfacl -dn ${folders} 2>/dev/null; :; }`;
}

function aclModeOf(acl: string): number | undefined {
  const entry = (tag: string) => new RegExp(`^${tag}::([r-][w-][x-])`, 'm').exec(acl)?.[1];
  const letters = [entry('user'), entry('mask') ?? entry('group'), entry('other')].join('');
  return letters.length === 9 ? parseInt(letters.replace(/[rwx]/g, '1').replaceAll('-', '0'), 2) : undefined;
}

/** In the order of the command's folders. */
export function readInheritances(output: string): Inheritance[] {
  const [traits = '', ...acls] = output.split(/^# file: .*$/m);
  return [...traits.matchAll(/^\d+ (\d+):(\d+) ([0-7]+)$/gm)].map(([, uid, gid, mode = ''], index) => ({
    owner: { uid: Number(uid), gid: Number(gid) },
    setgid: (parseInt(mode, 8) & SETGID) !== 0,
    aclMode: aclModeOf(acls[index] ?? ''),
  }));
}

export async function inheritancesOf(remote: Remote, folders: string[]): Promise<Map<string, Inheritance>> {
  if (folders.length === 0) return new Map();
  if (remote.facts.sftpOnly) {
    const found = await sftp.statsAt(remote, folders);
    return new Map([...found].map(([folder, stats]) => [folder, sftp.inheritanceOf(stats)]));
  }
  const commands = batches(folders.map(quote)).map((some) => inheritanceCommand(remote.facts, some));
  const { stdout, stderr } = await query(remote.host, remote.access, commands.join("; printf '\\0'\n"));
  const found = stdout.toString().split('\0').flatMap(readInheritances);
  return new Map(
    folders.map((folder, index) => {
      const inheritance = found.length === folders.length ? found[index] : undefined;
      if (!inheritance) throw fileError(remote, 'Nothing was changed. A folder has gone', stderr);
      return [folder, inheritance];
    }),
  );
}

const actsAsRoot = ({ facts, access }: Remote) => (access.sudo ? !access.user : facts.uid === 0);

/** The numbers of `user` or `user:group` on the server. A user alone brings its own group. */
export async function resolveOwner(remote: Remote, name: string): Promise<Owner> {
  if (remote.facts.sftpOnly) throw onlySftp("it cannot choose a file's owner");
  if (!actsAsRoot(remote)) {
    throw new Refusal(
      'invalid_arguments',
      withAdvice('Only root can choose the owner of a file. Nothing was changed.', 'Set sudo: true.'),
    );
  }
  const [user = '', group] = name.split(':');
  const number = (word: string, lookUp: string) => (/^\d+$/.test(word) ? `echo ${word}` : lookUp);
  const gidCommand =
    group === undefined
      ? `id -g ${quote(user)} || ${number(user, ':')}`
      : number(
          group,
          `{ getent group ${quote(group)} || cat /etc/group; } | awk -F: -v name=${quote(group)} '$1 == name { print $3; exit }'`,
        );
  const script = `printf '%s:%s' "$(${number(user, `id -u ${quote(user)}`)})" "$(${gidCommand})"`;
  const [uid, gid] = (await query(remote.host, remote.access, script)).stdout.toString().split(':');
  if (uid && gid) return { uid: Number(uid), gid: Number(gid) };
  const missing = uid ? `group "${group ?? user}"` : `account "${user}"`;
  throw new Refusal('not_found', `The server has no ${missing}. Nothing was changed.`);
}

/** Gives the attributes of one call's new entries. */
export class NewEntryAttributes {
  readonly wanted: RequestedAttributes;
  readonly #umask: number;
  readonly #asRoot: boolean;

  constructor(remote: Remote, umask: number, wanted: RequestedAttributes) {
    this.wanted = wanted;
    this.#umask = umask;
    this.#asRoot = actsAsRoot(remote);
  }

  file(sourceMode: number, from: Inheritance) {
    return { mode: this.wanted.mode ?? this.#mode(sourceMode, from), owner: this.owner(from) };
  }

  folder(sourceMode: number, from: Inheritance) {
    const mode = this.wanted.folderMode ?? this.#mode(sourceMode, from);
    return { mode: mode | 0o700 | (from.setgid ? SETGID : 0), owner: this.owner(from) };
  }

  /** Null leaves it to the acting account. */
  owner({ owner }: Inheritance): Owner | null {
    return this.wanted.owner ?? (this.#asRoot && (owner.uid !== 0 || owner.gid !== 0) ? owner : null);
  }

  #mode(sourceMode: number, { aclMode }: Inheritance): number {
    if (aclMode === undefined) return sourceMode & 0o777 & ~this.#umask;
    // The source lacks write bits because of its own computer's umask. Here the ACL decides who may write.
    const writable = sourceMode & 0o200 ? (sourceMode & 0o044) >> 1 : 0;
    return (sourceMode | writable) & aclMode;
  }
}
