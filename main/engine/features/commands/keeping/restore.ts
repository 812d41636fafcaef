/** Plans the undo of a set, and carries it out. */
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { Refusal } from '../../../../contract/refusal.ts';
import { oneLine } from '../../../../contract/result.ts';
import type { OnConflict } from '../../../../contract/undo.ts';
import { printBytes, quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { diffOf } from '../../files/index.ts';
import type { PathChange } from '../forecast.ts';
import { crontabChange, crontabFunctions, type Crontab } from './crontabs.ts';
import { changeOf, pathOf, type ToKeep } from './format.ts';
import { layoutOf } from './layout.ts';
import { CHANGED, RESTORE_FUNCTIONS } from './restore-functions.ts';
import { restoreScript } from './restore-script.ts';
import { fromHex, GONE, linesText, listsOf, runScript } from './shell.ts';
import { stepsOf, type Step } from './steps.ts';
import { survey, type KeptCrontab } from './survey.ts';

export interface RestorePlan extends ToKeep {
  name: string;
  onConflict: OnConflict;
  /** Paths that are neither as the command left them nor as they were. With `replace` they are among `changes` too. */
  conflicts: string[];
  /** The set was never compared, so nobody knows whose the differences are. Those whose undo would lose something are conflicts. */
  unseen: boolean;
  /** Sentences on what will not come back, such as a new folder that holds other files by now. */
  stays: string[];
  /** A hash of the steps, and of what they would overwrite. */
  fingerprint: string;
}

/** The exit code where an undo whose connection was lost has not ended yet. */
const STILL_RUNNING = 46;
const DIFFS = 5;
const DIFF_BYTES = 64 * 1024;

const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');
const isText = (bytes: Buffer) => isUtf8(bytes) && !bytes.includes(0);

async function decide(runner: ScriptRunner, name: string, onConflict: OnConflict) {
  const view = await survey(runner, name);
  const { steps, conflicts, stays } = stepsOf(view, onConflict);
  const differing = view.crontabs.filter(({ before, after, now }) => before !== after && before !== now);
  const inConflict = ({ seen, after, now }: KeptCrontab) => !seen || after !== now;
  const crontabs = differing.filter((one) => onConflict === 'replace' || !inConflict(one));
  const overwritten = [...steps].map(([key, { by, now }]) =>
    by === 'attributes' ? [key, now?.inode] : [key, now?.mode, now?.uid, now?.gid, now?.digest ?? now?.stamp],
  );
  return {
    view,
    steps,
    crontabs,
    stays,
    conflicts: [
      ...conflicts.map(pathOf),
      ...differing.filter(inConflict).map(({ account }) => `crontab:${account}`),
    ],
    fingerprint: sha256(JSON.stringify([overwritten, crontabs])),
  };
}

/** By path. A text counts only if it has the hash that was planned with, so a swapped link shows nothing. */
async function diffsOf(runner: ScriptRunner, name: string, steps: Step[]): Promise<Map<string, string>> {
  const small = steps
    .filter(
      ({ by, now, entry }) =>
        by === 'copy' && [now, entry.copy].every((one) => one?.type === 'file' && one.size <= DIFF_BYTES),
    )
    .slice(0, DIFFS);
  if (small.length === 0) return new Map();
  const text = small
    .flatMap(({ entry: { key, part } }) => [
      quote(pathOf(key)),
      `"$set"/${quote(`${part}/files${pathOf(key)}`)}`,
    ])
    .map((file) => `[ ! -f ${file} ] || head -c ${DIFF_BYTES} ${file} | hex; say --`);
  const texts = listsOf(
    await runScript(runner, name, text.join('\n')),
    'The kept files could not be read.',
  ).map(fromHex);
  return new Map(
    small.flatMap(({ entry, now }, at) => {
      const [from, to] = texts.slice(2 * at);
      const shown = from && to && sha256(from) === now?.digest && isText(from) && isText(to);
      return shown ? [[pathOf(entry.key), diffOf(from.toString(), to.toString())] as const] : [];
    }),
  );
}

const crontabText = (crontab: Crontab = '') => Buffer.from(crontab, 'latin1');

/** Changes nothing, and does not throw for conflicts. Throws `not_found` where the set is gone or damaged. */
export async function planRestore(
  runner: ScriptRunner,
  name: string,
  onConflict: OnConflict,
): Promise<RestorePlan> {
  const { view, steps, crontabs, ...decided } = await decide(runner, name, onConflict);
  const diffs = await diffsOf(runner, name, [...steps.values()]);
  const changes = [...steps].map(([key, { entry, now, by }]): PathChange => {
    const change = changeOf(key, now, entry.before, by === 'attributes');
    const far = by === 'attributes' || entry.role.to === undefined ? undefined : steps.get(entry.role.to);
    const moves = far && (by === 'move' || (far.by === 'remove' && far.now?.inode === entry.before?.inode));
    const diff = diffs.get(change.path);
    return { ...change, ...(moves && { movedFrom: pathOf(far.entry.key) }), ...(diff && { diff }) };
  });
  for (const { account, now, before } of crontabs) {
    const diff = diffOf(crontabText(now).toString(), crontabText(before).toString());
    changes.push(...crontabChange(account, now, before).map((change) => ({ ...change, diff })));
  }
  const onlyUnlinks = changes.every(({ action }) => action !== 'edit');
  return { ...decided, name, onConflict, changes, alsoKeep: [], onlyUnlinks, unseen: view.unseen };
}

const crontabLine = ({ account, before }: KeptCrontab) =>
  before === undefined
    ? `crontab_of ${quote(account)} -r || exit`
    : `${printBytes(crontabText(before))} | crontab_of ${quote(account)} - || exit`;

/** Checks again before it writes. It leaves the set whole, and can be planned and run again after a cut. */
export async function restore(runner: ScriptRunner, plan: RestorePlan): Promise<void> {
  const { view, steps, crontabs, conflicts, fingerprint } = await decide(runner, plan.name, plan.onConflict);
  const [conflict] = plan.onConflict === 'stop' ? conflicts : [];
  if (conflict !== undefined)
    throw new Refusal('conflict', `${oneLine(conflict)} has changed since, so nothing was undone.`);
  if (fingerprint !== plan.fingerprint)
    throw new Refusal(
      'conflict',
      'The files have changed since the undo was planned, so nothing was undone.',
    );
  const layout = layoutOf(steps, view);
  // A kept link must not stay as one more name of a file that is back in its place.
  const returned = [...view.links].flatMap(([key, link]) => {
    const step = steps.get(key);
    return (step ? layout.linked.has(step) : view.now.get(key)?.inode === link.inode)
      ? [`./links/${key}`]
      : [];
  });
  const text = `${crontabFunctions(runner)}${RESTORE_FUNCTIONS}
is_whole "$set" || exit ${GONE}
! is_being_undone "$set" || exit ${STILL_RUNNING}
exec 9<"$set/format"
trap 'clear_stages "$set"; rm -f "$set/busy"' EXIT; trap 'exit 1' INT TERM
clear_stages "$set"
${restoreScript([...steps.values()], layout, view)}
${crontabs.map(crontabLine).join('\n')}
cd "$set" && ${linesText(returned)} | each rm -f`;
  const result = await runScript(runner, plan.name, text);
  if (result.code === STILL_RUNNING)
    throw new Refusal(
      'conflict',
      'An earlier undo of this change is still running on the server. Try again shortly.',
    );
  const outcome = result.stdout.includes('begun')
    ? 'The undo stopped part of the way, and can be run again.'
    : 'Nothing was undone.';
  if (result.code === CHANGED) {
    const path = oneLine(result.stderr.split('\n').at(-1) ?? '');
    throw new Refusal('conflict', `${path} changed while the undo ran. ${outcome}`);
  }
  listsOf(result, `A file could not be put back. ${outcome}`);
}
