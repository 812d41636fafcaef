/** The modes and owners of a save: what the call asks for, and what its card says of them. */
import type { Effect } from '../../../contract/effects.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { query } from '../../platform/shell/capture.ts';
import type { FileContext } from './context.ts';
import type { Owner, PathState, PathStep } from './path-state.ts';
import { NewEntryAttributes, resolveOwner } from './server/inheritance.ts';
import type { ResolvedPath } from './server/locate.ts';
import { octal } from './server/shell-functions.ts';

type Asked = Pick<Arguments<'remote_save'>, 'mode' | 'dir_mode' | 'owner' | 'sudo'>;

const modeOf = (text: string | undefined) =>
  text === undefined ? undefined : parseInt(text.replace('o', ''), 8);

export async function newEntriesOf(
  { remote }: FileContext,
  args: Asked,
  resolved: ResolvedPath,
): Promise<NewEntryAttributes> {
  const owner = args.owner === undefined ? undefined : await resolveOwner(remote, args.owner);
  return new NewEntryAttributes(remote, resolved.umask, {
    mode: modeOf(args.mode),
    folderMode: modeOf(args.dir_mode),
    owner,
  });
}

const numbersOf = (state: PathState) =>
  state.kind === 'missing' || !state.owner ? '' : `${state.owner.uid}:${state.owner.gid}`;

/** `user:group` for each owner, with a number where the server has no name. */
async function namesOf({ remote }: FileContext, owners: Owner[]): Promise<string[]> {
  if (owners.length === 0) return [];
  const script = `name() { { getent "$1" "$2" || cat "/etc/$1"; } 2>/dev/null | awk -F: -v id="$2" '$3 == id { found = $1; exit } END { print found ? found : id }'; }
${owners.map(({ uid, gid }) => `echo "$(name passwd ${uid}):$(name group ${gid})"`).join('\n')}`;
  return (await query(remote.host, remote.access, script)).stdout.toString().trim().split('\n');
}

function modeEffects(args: Asked, resolved: ResolvedPath, steps: PathStep[]): Effect[] {
  const sets = steps.flatMap(({ path, before, after }) => {
    if (after.kind !== 'file' && after.kind !== 'folder') return [];
    const isAskedFor = (after.kind === 'file' ? args.mode : args.dir_mode) !== undefined;
    const isSingle = path === resolved.path && after.kind === 'file';
    const isNews = before.kind === after.kind ? before.mode !== after.mode : isAskedFor || isSingle;
    return isNews ? { ...after, isSingle } : [];
  });
  return [...Map.groupBy(sets, ({ kind, mode }) => `${kind}${mode}`).values()].flatMap(([first, ...more]) => {
    if (!first) return [];
    const { kind, mode, isSingle } = first;
    return {
      kind: 'set_mode',
      mode,
      ...(!isSingle && { of: { count: more.length + 1, folders: kind === 'folder' } }),
    };
  });
}

/** `owners` names those that files are given to, for the result. */
export async function describeAttributes(
  context: FileContext,
  args: Asked,
  resolved: ResolvedPath,
  steps: PathStep[],
) {
  const given = steps.flatMap(({ before, after }) => {
    const isKept = before.kind === 'file' && after.kind === 'file' && numbersOf(before) === numbersOf(after);
    return after.kind === 'missing' || !after.owner || isKept
      ? []
      : { ...after.owner, key: numbersOf(after) };
  });
  const groups = [...Map.groupBy(given, ({ key }) => key).values()];
  const names = await namesOf(
    context,
    groups.flatMap((group) => group.slice(0, 1)),
  );
  const ownerEffects = groups.map(({ length }, index): Effect => ({
    kind: 'set_owner',
    owner: names[index] ?? '',
    likeFolder: args.owner === undefined,
    ...(steps.length > 1 && { count: length }),
  }));

  const folder = !steps.some(({ path, after }) => path === resolved.path && after.kind === 'file');
  const { owner, sudo } = args;
  const judged = (asked: string | undefined) => {
    const mode = modeOf(asked);
    const attributes = {
      path: resolved.path,
      mode: mode === undefined ? mode : octal(mode),
      owner,
      folder,
      sudo,
    };
    return context.judge.attributes(attributes);
  };
  return {
    effects: [...modeEffects(args, resolved, steps), ...ownerEffects],
    hazards: context.job.record.byOwner ? [] : [args.mode, args.dir_mode].flatMap(judged),
    owners: names.join(', ') || undefined,
  };
}
