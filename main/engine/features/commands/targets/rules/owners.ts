/** `chown` and `chgrp`, and the owners that other programs give to files. */
import { quote } from '../../../../platform/shell/quote.ts';
import { TIMED, UNKNOWN_CONTENT } from '../content.ts';
import { cannotFollow, FAILURE, PENDING, unlessPending } from '../errors.ts';
import type { Attributes } from '../file-system.ts';
import { READ, SEARCH } from '../path-resolver.ts';
import type { Rule, Step } from '../rule.ts';
import type { Entry, Location } from '../tree.ts';
import { withoutFailure } from './variant.ts';

/** Stands for an account that an earlier step may add, so that its files are still listed and kept. */
const NEW_ID = -1;
const ACCOUNT_FILES = ['/etc/passwd', '/etc/group'];

const QUESTIONS = {
  user: (name: string) => `${TIMED} id -u ${quote(name)}`,
  loginGroup: (name: string) => `${TIMED} id -g ${quote(name)}`,
  group: (name: string) => `{ ${TIMED} getent group ${quote(name)} || cat /etc/group; } 2>/dev/null |
while IFS=: read -r name _ id _; do [ "$name" != ${quote(name)} ] || { echo "$id"; break; }; done`,
};

function idOf(step: Step, kind: keyof typeof QUESTIONS, name: string): number {
  if (/^\d{1,9}$/.test(name) && kind !== 'loginGroup') return Number(name);
  if (!/^[a-z_][\w.@$-]*$/i.test(name)) throw step.unknown('it names an owner in an unusual way');
  const answer = step.run(QUESTIONS[kind](name)).stdout.toString();
  const isEdited = step.fs.tree.edits.some(({ at }) => ACCOUNT_FILES.includes(at.path));
  if (/^\d+\n$/.test(answer) && !isEdited) return Number(answer);
  step.fs.doubt(
    step.unknown(
      isEdited ? 'an earlier step changes the accounts' : `the server does not know “${name}” yet`,
    ),
  );
  return NEW_ID;
}

/** An empty `group` is the user's login group. */
export function ownerIds(step: Step, user: string | undefined, group: string | undefined): Attributes {
  const lookUps = [
    (): Attributes => (user === undefined ? {} : { uid: idOf(step, 'user', user) }),
    (): Attributes =>
      group === undefined
        ? {}
        : { gid: group ? idOf(step, 'group', group) : idOf(step, 'loginGroup', user ?? '') },
  ];
  const [uid, gid] = lookUps.map(unlessPending);
  if (!uid || !gid) throw PENDING;
  return { ...uid, ...gid };
}

/** Gives a copy the owner, mode and time of its source, as far as the account may. */
export function copyAttributes(step: Step, source: Entry, to: Location, keepsTime = true): void {
  const { fs } = step;
  const { uid, groups, isGnu } = fs.account;
  if (!to.entry || !fs.owns(to.entry))
    throw cannotFollow(to.path, 'it belongs to another account, so its attributes cannot be set');
  const mayGroup = uid === 0 || source.gid === to.entry.gid || groups.includes(source.gid);
  const mayBoth = fs.owns(source) && mayGroup;
  if (mayBoth) fs.setAttributes(to, { uid: source.uid, gid: source.gid });
  else if (mayGroup && isGnu) fs.setAttributes(to, { gid: source.gid });
  fs.setAttributes(to, { mode: source.mode & (mayBoth ? 0o7777 : isGnu ? 0o777 : 0o1777) });
  if (keepsTime) fs.setAttributes(to, { mtime: source.mtime ?? 'now' });
}

/** The file of `--reference` or `touch -r`. */
export function referenceOf({ fs, values }: Step, options: string): Entry | undefined {
  const path = values(options).at(-1);
  if (path === undefined) return undefined;
  const { entry } = fs.locate(path, true);
  if (!entry) throw FAILURE;
  return entry;
}

function readOwner(step: Step, text: string): Attributes {
  if (step.program === 'chgrp') return ownerIds(step, undefined, text);
  const colon = text.indexOf(':');
  if (colon < 0) return ownerIds(step, text, undefined);
  return ownerIds(step, text.slice(0, colon) || undefined, text.slice(colon + 1));
}

export const OWNER_RULE: Rule = {
  programs: 'chown chgrp',
  options: '-RPhcfv --recursive --no-dereference --changes --verbose --preserve-root --reference=',
  gnuOnly: '-f',
  apply(step) {
    const { fs, has, operands } = step;
    const reference = referenceOf(step, '--reference');
    const paths = reference ? operands : operands.slice(1);
    if (paths.length === 0) throw FAILURE;
    if (has('-c -v --changes --verbose')) step.print(UNKNOWN_CONTENT);
    for (const path of paths) fs.prefetch(path);
    const owner = reference
      ? { gid: reference.gid, ...(step.program === 'chown' && { uid: reference.uid }) }
      : readOwner(step, operands[0] ?? '');
    const isRecursive = has('-R --recursive');
    fs.each(paths, (path) => {
      const at = fs.locate(path, path.endsWith('/') || !(isRecursive || has('-h --no-dereference')));
      if (!isRecursive) {
        fs.setAttributes(at, owner);
        return;
      }
      fs.walk(at, (below, entry) => {
        if (entry.type === 'folder') withoutFailure(step, () => fs.require(below, READ | SEARCH));
        fs.setAttributes(below, owner);
      });
    });
  },
};
