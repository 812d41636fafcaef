/** The modes and owners of a save: what the call asks for, and what its card says of them. */
import type { Arguments } from '../../../contract/tools.ts';
import { counted } from '../../../contract/words.ts';
import type { Planning } from '../../core/pipeline/tool.ts';
import { attributeWarnings } from '../../core/plans/judge.ts';
import { query } from '../../platform/shell/capture.ts';
import type { Owner, PathState, PathStep } from '../../platform/store/changes.ts';
import { NewEntries, resolveOwner } from './server/inheritance.ts';
import type { ResolvedPath } from './server/locate.ts';
import { octal } from './server/shell-functions.ts';

type Asked = Pick<Arguments<'remote_save'>, 'mode' | 'dir_mode' | 'owner' | 'sudo'>;

const modeOf = (text: string | undefined) =>
  text === undefined ? undefined : parseInt(text.replace('o', ''), 8);

export async function newEntriesOf(
  { remote }: Planning,
  args: Asked,
  place: ResolvedPath,
): Promise<NewEntries> {
  const owner = args.owner === undefined ? undefined : await resolveOwner(remote, args.owner);
  return new NewEntries(remote, place.umask, {
    mode: modeOf(args.mode),
    folderMode: modeOf(args.dir_mode),
    owner,
  });
}

const numbersOf = (state: PathState) =>
  state.kind === 'missing' || !state.owner ? '' : `${state.owner.uid}:${state.owner.gid}`;

/** `user:group` for each owner, with a number where the server has no name. */
async function namesOf({ remote }: Planning, owners: Owner[]): Promise<string[]> {
  if (owners.length === 0) return [];
  const script = `name() { { getent "$1" "$2" || cat "/etc/$1"; } 2>/dev/null | awk -F: -v id="$2" '$3 == id { found = $1; exit } END { print found ? found : id }'; }
${owners.map(({ uid, gid }) => `echo "$(name passwd ${uid}):$(name group ${gid})"`).join('\n')}`;
  return (await query(remote.host, remote.access, script)).stdout.toString().trim().split('\n');
}

function modeEffects(args: Asked, place: ResolvedPath, steps: PathStep[]): string[] {
  const sets = steps.flatMap(({ path, before, after }) => {
    if (after.kind !== 'file' && after.kind !== 'folder') return [];
    const isAskedFor = (after.kind === 'file' ? args.mode : args.dir_mode) !== undefined;
    const isSingle = path === place.path && after.kind === 'file';
    const isNews = before.kind === after.kind ? before.mode !== after.mode : isAskedFor || isSingle;
    return isNews ? { ...after, isSingle } : [];
  });
  return [...Map.groupBy(sets, ({ kind, mode }) => `${kind}${mode}`).values()].flatMap(([first, ...more]) => {
    if (!first) return [];
    const { kind, mode, isSingle } = first;
    const what = isSingle
      ? 'its mode'
      : `the mode of ${counted(more.length + 1, kind === 'file' ? kind : 'new folder')}`;
    const meaning =
      mode & 0o002
        ? `, so that every account on the server can change ${more.length > 0 ? 'them' : 'it'}`
        : '';
    return `sets ${what} to ${octal(mode)}${meaning}`;
  });
}

/** `owners` names those that files are given to, for the result. */
export async function describeAttributes(
  planning: Planning,
  args: Asked,
  place: ResolvedPath,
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
    planning,
    groups.flatMap((group) => group.slice(0, 1)),
  );
  const why = args.owner === undefined ? ', who owns the folder that they go into' : '';
  const ownerEffects = groups.map(({ length }, index) =>
    steps.length === 1
      ? `makes ${names[index] ?? ''} its owner${why && ', like its folder'}`
      : `gives ${length} of its files and folders to ${names[index] ?? ''}${why}`,
  );

  const folder = !steps.some(({ path, after }) => path === place.path && after.kind === 'file');
  const { owner, sudo } = args;
  const judged = (asked: string | undefined) => {
    const mode = modeOf(asked);
    const attributes = {
      path: place.path,
      mode: mode === undefined ? mode : octal(mode),
      owner,
      folder,
      sudo,
    };
    return attributeWarnings(planning, attributes);
  };
  return {
    effects: [...modeEffects(args, place, steps), ...ownerEffects],
    warnings: planning.job.record.byOwner ? [] : [...new Set([args.mode, args.dir_mode].flatMap(judged))],
    owners: names.join(', ') || undefined,
  };
}
