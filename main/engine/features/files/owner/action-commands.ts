/** The command that carries out each of the owner's actions, from inside the folder. */
import { posix } from 'node:path';
import type { FileAction } from '../../../../contract/file-manager.ts';
import { counted } from '../../../../contract/words.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { Owner } from '../path-state.ts';
import { dotted } from '../server/batching.ts';
import type { WordedCommand } from './access.ts';

/** What was found on the server. */
export interface Situation {
  folder: string;
  /** The real folder that a move leads to. */
  destination: string;
  /** The names there that the owner has agreed to replace. */
  replaces: string[];
  /** For what root creates in another account's folder. */
  newOwner: Owner | undefined;
}

export const namesOf = (action: FileAction) => ('names' in action ? action.names : [action.name]);

/** Inside folders it gives `X`, which opens folders and leaves plain files as no programs. */
export function symbolicMode(set: number, clear: number, inside: boolean): string {
  const letters = (bits: number, run: string) =>
    `${bits & 4 ? 'r' : ''}${bits & 2 ? 'w' : ''}${bits & 1 ? run : ''}`;
  return ['u', 'g', 'o']
    .flatMap((who, at) => [
      `${who}+${letters(set >> (6 - 3 * at), inside ? 'X' : 'x')}`,
      `${who}-${letters(clear >> (6 - 3 * at), 'x')}`,
    ])
    .filter((clause) => clause.length > 2)
    .join(',');
}

export function commandOf(
  action: FileAction,
  situation: Situation,
): Pick<WordedCommand, 'command' | 'words'> {
  const { folder, destination, replaces, newOwner } = situation;
  const names = namesOf(action);
  const all = dotted(names);
  const subject =
    names.length > 1 ? `${counted(names.length, 'item')} in ${folder}` : posix.join(folder, ...names);
  const worded = (command: string, [title, done]: [string, string], rest = subject) => ({
    command,
    words: { title: `${title} ${rest}`, done: `${done} ${rest}` },
  });
  const deep = 'inside' in action && action.inside ? '-R ' : '';
  switch (action.kind) {
    case 'folder': {
      const give = newOwner ? ` && chown -h ${newOwner.uid}:${newOwner.gid} ${all}` : '';
      return worded(`mkdir ${all}${give}`, ['Make the folder', 'Made the folder']);
    }
    case 'rename': {
      const command = `mv ${replaces.length > 0 ? '-f' : '-n'} ${all} ${dotted([action.to])}`;
      return worded(command, ['Rename', 'Renamed'], `${subject} to ${action.to}`);
    }
    case 'move': {
      const into = quote(posix.join(destination, '/'));
      const groups = Map.groupBy(names, (name) => (replaces.includes(name) ? '-f' : '-n'));
      const command = [...groups].map(([flag, some]) => `mv ${flag} ${dotted(some)} ${into}`).join(' && ');
      return worded(command, ['Move', 'Moved'], `${subject} to ${destination}`);
    }
    case 'delete':
      return worded(`rm -r ${all}`, ['Delete', 'Deleted']);
    case 'mode': {
      const command = `chmod ${deep}${symbolicMode(action.set, action.clear, action.inside)} ${all}`;
      return worded(command, ['Change the permissions of', 'Changed the permissions of']);
    }
    case 'owner':
      return worded(
        `chown ${deep}-h ${quote(action.owner)} ${all}`,
        ['Give', 'Gave'],
        `${subject} to ${action.owner}`,
      );
  }
}
