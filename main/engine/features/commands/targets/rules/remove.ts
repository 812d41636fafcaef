import { posix } from 'node:path';
import { UNKNOWN_CONTENT } from '../content.ts';
import { FAILURE } from '../errors.ts';
import type { Rule } from '../rule.ts';

export const endsInDot = (path: string) => /(^|\/)\.\.?\/*$/.test(path);

export const REMOVE_RULES: Rule[] = [
  {
    programs: 'rm',
    options: '-rRfvd --recursive --force --verbose --dir --one-file-system --preserve-root',
    gnuOnly: '-d',
    changes: 'names',
    apply({ fs, operands, has, print, mayFail, unknown }) {
      const [isRecursive, isForced, takesEmpty] = ['-r -R --recursive', '-f --force', '-d --dir'].map(has);
      if (operands.length === 0 && !isForced) throw FAILURE;
      if (has('-v --verbose')) print(UNKNOWN_CONTENT);
      fs.each(operands, (path) => {
        const at = fs.find(path, false);
        if (!at) {
          if (!isForced) throw FAILURE;
          // Whether -f forgives a path that cannot be reached depends on the reason and on the tools.
          if (path.endsWith('/') || fs.account.uid !== 0 || !fs.account.isGnu) {
            const folder = fs.find(path.replace(/\/+[^/]*$|^[^/]*$/, '') || '.', true);
            if (folder && !fs.find(`${folder.path}/.`, true)) mayFail();
          }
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
    options: '-p --parents',
    changes: 'names',
    apply({ fs, operands, has }) {
      if (operands.length === 0) throw FAILURE;
      const remove = (path: string) => {
        const at = fs.locate(path, false);
        if (at.entry?.type !== 'folder' || endsInDot(path)) throw FAILURE;
        fs.remove(at);
        if (has('-p --parents') && /[^/]\/+[^/]/.test(path)) remove(posix.dirname(path));
      };
      fs.each(operands, remove);
    },
  },
];
