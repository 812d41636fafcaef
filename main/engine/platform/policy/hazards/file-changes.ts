import { posix } from 'node:path';
import { optionValues, type Invocation } from './invocation.ts';

export interface FileChange {
  verb: string;
  paths: string[];
  /** It takes away or alters a folder with everything in it. */
  sweeping?: boolean;
  /** Paths that may change as well, but are not worth naming: a copy's name inside its destination. */
  implied?: string[];
}

/** Giving one of these to an account is routine, unlike doing the same to a system folder. */
const OWNED_BY_AN_APP = /^(\/var\/www|\/var\/lib\/\w|\/srv|\/home\/\w|~)(?!.*\.\.)/;

const written = (paths: string[]): FileChange[] => (paths.length > 0 ? [{ verb: 'writes to', paths }] : []);

const deletedAfterwards = (paths: string[]): FileChange => ({
  verb: 'deletes the originals of',
  paths,
  sweeping: true,
});

function transfer(call: Invocation, verb: string): FileChange {
  const [folder] = call.program === 'rsync' ? [] : optionValues(call, 't', '--target-directory');
  const destination = folder ?? call.operands.at(-1);
  if (destination === undefined) return { verb, paths: [] };
  const sources = call.operands.filter((operand) => operand !== destination);
  return {
    verb,
    paths: [destination],
    implied: sources.map((source) => `${destination}/${posix.basename(source)}`),
  };
}

function rsyncChanges(call: Invocation): FileChange[] {
  const copy = transfer(call, 'copies files to');
  const changes = [copy];
  if (call.args.some((arg) => /^--del(ete.*)?$/.test(arg)))
    changes.unshift({ ...copy, verb: 'deletes whatever the source lacks from', sweeping: true });
  if (call.args.some((arg) => /^--remove-(source|sent)-files$/.test(arg)))
    changes.push(deletedAfterwards(call.operands.slice(0, -1)));
  return changes;
}

function tarChanges(call: Invocation): FileChange[] {
  const [first = ''] = call.args;
  // The first word may be a bundle of options without its dash.
  const bundle = /^[A-Za-z]+$/.test(first) ? first : '';
  const tar = bundle ? { ...call, args: call.args.with(0, `-${bundle}`) } : call;
  const has = (letters: string, long: string) =>
    tar.args.some((arg) => arg === long || new RegExp(`^-[A-Za-z]*[${letters}][A-Za-z]*$`).test(arg));
  const folders = optionValues(tar, 'C', '--directory');
  const archives = optionValues(tar, 'f', '--file').filter((path) => path !== '-');
  if (has('x', '--extract') || call.args.includes('--get')) {
    const paths = [folders[0] ?? '.'];
    const unpack = { verb: 'unpacks an archive into', paths };
    return call.args.includes('--recursive-unlink')
      ? [{ verb: "empties the archive's folders in", paths, sweeping: true }, unpack]
      : [unpack];
  }
  if (call.args.includes('--delete')) return [{ verb: 'deletes files from the archive', paths: archives }];
  const changes = has('cru', '--create') ? written(archives) : [];
  if (!call.args.includes('--remove-files')) return changes;
  const packed = call.operands
    .slice(bundle ? 1 : 0)
    .filter((path) => path !== archives[0] && !folders.includes(path))
    .map((path) => (folders[0] && !/^[/~$]/.test(path) ? posix.join(folders[0], path) : path));
  return [...changes, deletedAfterwards(packed)];
}

function zipChanges(call: Invocation): FileChange[] {
  const [archive, packed] = [call.operands.slice(0, 1), call.operands.slice(1)];
  if (call.has('d', '--delete')) return [{ verb: 'deletes files from the archive', paths: archive }];
  return [...written(archive), ...(call.has('m', '--move') ? [deletedAfterwards(packed)] : [])];
}

function findChanges({ args }: Invocation): FileChange[] {
  const deletes = args.some(
    (arg, index) => arg === '-delete' || (arg.startsWith('-exec') && /(^|\/)rm$/.test(args[index + 1] ?? '')),
  );
  if (!deletes) return [];
  const start = /^-[HLP]$/.test(args[0] ?? '') ? 1 : 0;
  const roots = args.slice(
    start,
    args.findIndex((arg, index) => index >= start && /^[-(!]/.test(arg)),
  );
  const isNarrowed = args.some((arg) =>
    /^-(i?name|i?path|i?regex|[mac](time|min)|newer\w*|size|empty|user)$/.test(arg),
  );
  return [
    {
      verb: 'deletes what it finds in',
      paths: roots.length > 0 ? roots : ['.'],
      sweeping: !isNarrowed && roots.some((root) => /^[/~]/.test(root)),
    },
  ];
}

/** The files that a well-known program changes, as far as its arguments name them. */
export function fileChanges(call: Invocation): FileChange[] {
  const { program, operands, args } = call;
  const isRecursive = call.has('R', '--recursive');
  const sweeping = isRecursive && operands.slice(1).some((path) => !OWNED_BY_AN_APP.test(path));
  switch (program) {
    case 'rm':
    case 'rmdir':
    case 'unlink':
    case 'shred':
      return [
        {
          verb: 'deletes',
          paths: operands,
          sweeping: isRecursive || call.has('r') || operands.some((path) => path.endsWith('*')),
        },
      ];
    case 'mv': {
      const target = transfer(call, 'writes to');
      return [
        { verb: 'moves', paths: operands.filter((path) => path !== target.paths[0]), sweeping: true },
        target,
      ];
    }
    case 'cp':
    case 'install':
    case 'scp':
      return [transfer(call, 'copies files to')];
    case 'ln':
      return [transfer(call, 'makes a link at')];
    case 'mkdir':
      return [{ verb: 'creates the folder', paths: operands }];
    case 'touch':
      return [{ verb: 'creates or touches', paths: operands }];
    case 'truncate':
      return [{ verb: 'empties or resizes', paths: operands }];
    case 'chmod':
    case 'chattr':
    case 'setfacl': {
      const hasDashMode = args.some((arg) => /^-[rwxi]+$/.test(arg)) && program !== 'setfacl';
      return [{ verb: 'changes the permissions of', paths: operands.slice(hasDashMode ? 0 : 1), sweeping }];
    }
    case 'chown':
    case 'chgrp':
      return [{ verb: 'changes the owner of', paths: operands.slice(1), sweeping }];
    case 'sed':
    case 'perl': {
      const hasScriptOption = args.some((arg) => /^(-[ef]$|--expression)/.test(arg));
      return call.has('i', '--in-place')
        ? [{ verb: 'edits', paths: operands.slice(hasScriptOption ? 0 : 1) }]
        : [];
    }
    case 'vi':
    case 'vim':
    case 'nano':
    case 'ed':
    case 'sudoedit':
      return [{ verb: 'edits', paths: operands }];
    case 'gzip':
    case 'gunzip':
    case 'xz':
    case 'bzip2':
      return call.has('c', '--stdout') ? [] : [{ verb: 'compresses or unpacks', paths: operands }];
    case 'tee':
      return written(operands);
    case 'dd':
      return written(args.filter((arg) => arg.startsWith('of=')).map((arg) => arg.slice(3)));
    case 'uniq':
      return written(operands.slice(1, 2));
    case 'sort':
    case 'curl':
      return written(optionValues(call, 'o', '--output'));
    case 'wget':
      return written(optionValues(call, 'O', '--output-document').filter((path) => path !== '-'));
    case 'tar':
      return tarChanges(call);
    case 'zip':
      return zipChanges(call);
    case 'rsync':
      return rsyncChanges(call);
    case 'find':
      return findChanges(call);
    default:
      return [];
  }
}
