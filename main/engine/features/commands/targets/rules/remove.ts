import { posix } from 'node:path';
import { UNKNOWN_CONTENT } from '../content.ts';
import { FAILURE } from '../errors.ts';
import type { FileSystem } from '../file-system.ts';
import type { Rule } from '../rule.ts';
import { endsInDot, isAbsent, losesSlash, toolsDiffer, withoutSlash } from './paths.ts';

/** The folder that `link/` leads to. */
function folderBehindSlash(fs: FileSystem, path: string) {
  if (!path.endsWith('/') || fs.find(withoutSlash(path), false)?.entry?.type !== 'link') return undefined;
  const at = fs.find(withoutSlash(path), true);
  return at?.entry?.type === 'folder' && at.path !== '/' ? at : undefined;
}

export const REMOVE_RULES: Rule[] = [
  {
    programs: 'rm',
    options: '-rRfvd --recursive --force --verbose --dir --one-file-system --preserve-root',
    gnuOnly: '-d',
    changes: 'names',
    apply(step) {
      const { fs, operands, has, print, mayFail, unknown } = step;
      const [isRecursive, isForced, takesEmpty] = ['-r -R --recursive', '-f --force', '-d --dir'].map(has);
      if (operands.length === 0 && !isForced) throw FAILURE;
      if (has('-v --verbose')) print(UNKNOWN_CONTENT);
      fs.each(operands, (path) => {
        if (losesSlash(fs, path)) throw toolsDiffer(step);
        const behind = isRecursive && fs.account.isGnu ? folderBehindSlash(fs, path) : undefined;
        if (behind) {
          // GNU empties the folder, and then fails to remove the link as a folder.
          fs.each(fs.names(behind, true), (name) => fs.removeTree(fs.child(behind, name)));
          mayFail();
          return;
        }
        const at = fs.find(path, false);
        if (!at) {
          if (!isForced) throw FAILURE;
          if (!isAbsent(fs, path)) mayFail();
          return;
        }
        if (at.path === '/') throw unknown('it is aimed at the whole server');
        if (endsInDot(path) || (at.entry?.type === 'folder' && !isRecursive && !takesEmpty)) throw FAILURE;
        if (isRecursive) fs.removeTree(at);
        else fs.remove(at);
      });
    },
  },
  {
    programs: 'rmdir',
    options: '-pv --parents --verbose --ignore-fail-on-non-empty',
    gnuOnly: '-v',
    changes: 'names',
    apply({ fs, operands, has, print, mayFail }) {
      if (operands.length === 0) throw FAILURE;
      if (has('-v --verbose')) print(UNKNOWN_CONTENT);
      const remove = (path: string) => {
        const at = fs.locate(path, false);
        if (at.entry?.type !== 'folder') throw FAILURE;
        if (has('--ignore-fail-on-non-empty') && !endsInDot(path) && fs.names(at).length > 0) return;
        if (endsInDot(path)) throw FAILURE;
        fs.remove(at);
        if (!has('-p --parents') || !/[^/]\/+[^/]/.test(path)) return;
        // BusyBox stops at `./`, where GNU fails.
        if (posix.dirname(path) === '.' && !fs.account.isGnu) mayFail();
        else remove(posix.dirname(path));
      };
      fs.each(operands, remove);
    },
  },
];
