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

function transfer(call: Invocation, verb: string): FileChange {
  const [folder] = call.program === 'rsync' ? [] : optionValues(call, 't', '--target-directory');
  const destination = folder ?? call.operands.at(-1);
  if (destination === undefined) return { verb, paths: [] };
  const sources = call.operands.filter((operand) => operand !== destination);
  return {
    verb,
    paths: [destination],
    implied: sources.map((source) => `${destination}/${posix.basename(source)}`),
    sweeping: call.program === 'rsync' && call.args.some((arg) => arg.startsWith('--del')),
  };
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

const written = (paths: string[]): FileChange[] => (paths.length > 0 ? [{ verb: 'writes to', paths }] : []);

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
    case 'rsync':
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
    case 'tar': {
      if (!/^(-?[a-z]*x|--extract)/.test(args[0] ?? '')) return [];
      return [{ verb: 'unpacks an archive into', paths: [optionValues(call, 'C', '--directory')[0] ?? '.'] }];
    }
    case 'find':
      return findChanges(call);
    default:
      return [];
  }
}
