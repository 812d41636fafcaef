/** Renames, moves, deletions, new folders, modes and owners. Each is a command, and so is previewed, kept and undone as one. */
import { posix } from 'node:path';
import { isChange } from '../../../../contract/effects.ts';
import type { FileActionPreview, FileReport } from '../../../../contract/file-manager.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { Card } from '../../../../contract/views.ts';
import type { OwnerParams } from '../../../../contract/window.ts';
import { OWNERS_OWN, type Consent } from '../../../core/pipeline/consent.ts';
import type { StepAction } from '../../../core/pipeline/tool.ts';
import { planOf } from '../../../core/plans/plan.ts';
import { onlySftp, type Remote } from '../../../platform/hosts/host.ts';
import { fileError } from '../server/errors.ts';
import { locate, requireEntry } from '../server/locate.ts';
import { planAction } from '../sftp/actions.ts';
import { onServer, reportOfError, reportOfJob, type OwnerDeps } from './access.ts';
import { commandOf, namesOf, type Situation } from './action-commands.ts';
import { findTaken } from './browse.ts';

type Request = OwnerParams<'previewFileAction'>;

const refuse = (message: string) => new Refusal('conflict', `${message} Nothing was changed.`);

async function openFolder(remote: Remote, path: string, writes: boolean) {
  const resolved = await locate(remote, path, { bytes: 0, snapshot: true });
  if (requireEntry(resolved, remote).kind !== 'folder') throw refuse(`${resolved.path} is not a folder.`);
  if (writes && !resolved.baseWritable && !remote.access.sudo && remote.facts.uid !== 0)
    throw fileError(remote, `${resolved.path} cannot be changed`, 'Permission denied');
  return resolved;
}

/** Looks at what is on the server now. Only a file may replace a file. */
async function survey(remote: Remote, { path, action }: Request): Promise<Situation> {
  const names = namesOf(action);
  if (names.some((name) => name.includes('\ufffd')))
    throw refuse('A name is not in UTF-8, so Gatehouse cannot spell it. Use the Terminal tab for it.');
  if (action.kind === 'mode' && (action.set | action.clear) === 0) throw refuse('No permission was chosen.');
  const { path: folder, inheritance } = await openFolder(remote, path, !('inside' in action));
  const present = await findTaken(remote, folder, names);
  const situation = { folder, destination: folder, replaces: [], newOwner: undefined };
  if (action.kind === 'folder') {
    if (present.length > 0) throw refuse(`${posix.join(folder, action.name)} exists already.`);
    const isRoot = remote.access.sudo || remote.facts.uid === 0;
    return { ...situation, newOwner: isRoot && inheritance.owner.uid !== 0 ? inheritance.owner : undefined };
  }
  const sources = new Map(present.map(({ name, isFolder }) => [name, isFolder]));
  const gone = names.find((name) => !sources.has(name));
  if (gone !== undefined) throw refuse(`${posix.join(folder, gone)} is no longer there.`);
  if (action.kind !== 'rename' && action.kind !== 'move') return situation;

  let destination = folder;
  if (action.kind === 'move') {
    const to = /^[/~]/.test(action.to) ? action.to : `${folder}/${action.to}`;
    destination = (await openFolder(remote, to, true)).path;
    if (destination === folder) throw refuse(`It is in ${folder} already.`);
    if (names.some((name) => `${destination}/`.startsWith(posix.join(folder, name, '/'))))
      throw refuse('A folder cannot be moved into itself.');
  }
  const taken = await findTaken(remote, destination, action.kind === 'move' ? names : [action.to]);
  const clash = taken.find(
    ({ name, isFolder }) => isFolder || sources.get(action.kind === 'move' ? name : action.name),
  );
  if (clash)
    throw refuse(
      `${posix.join(destination, clash.name)} exists already, and only a file can replace a file.`,
    );
  return { ...situation, destination, replaces: taken.map(({ name }) => name) };
}

async function prepare(deps: OwnerDeps, request: Request) {
  const { action, sudo } = request;
  const [situation, sftpOnly] = await onServer(
    deps,
    request,
    async (remote) => [await survey(remote, request), remote.facts.sftpOnly] as const,
  );
  const { command, words } = commandOf(action, situation);
  const replaces = situation.replaces.map((name) => posix.join(situation.destination, name));
  if (sftpOnly) {
    if (action.kind === 'owner') throw onlySftp("it cannot change a file's owner");
    const step: StepAction = {
      kind: 'action',
      tool: 'remote_save',
      overSftp: true,
      summary: words.title,
      target: { id: request.serverId },
      plan: async (context) => planOf(await planAction({ ...deps, ...context }, action, situation, words)),
    };
    return { step, replaces, done: words.done };
  }
  // In English, a missing permission is recognised.
  const plain = deps.commandAction({ command, words, cwd: situation.folder, env: { LC_ALL: 'C' }, sudo });
  const choices = { freeSpace: action.kind === 'delete' && action.freeSpace === true };
  const step: StepAction = {
    ...plain,
    tool: 'remote_exec',
    summary: words.title,
    plan: (context) => plain.plan({ ...context, choices }),
  };
  return { step, replaces, done: words.done };
}

const cautionsOf = ({ warnings, undo }: Card) =>
  undo && (!undo.possible || undo.partly) ? [...warnings, undo.text] : warnings;

export async function previewAction(
  deps: OwnerDeps,
  request: Request,
): Promise<FileActionPreview | FileReport> {
  try {
    const { step, replaces } = await prepare(deps, request);
    const card = await deps.pipeline.previewAction(request.serverId, step);
    return { card, cautions: cautionsOf(card), replaces };
  } catch (error) {
    return reportOfError(deps, request, error);
  }
}

const within = (accepted: string[]): Consent => ({
  ...OWNERS_OWN,
  obtain(draft) {
    const unseen = cautionsOf(draft.card).find((caution) => !accepted.includes(caution));
    if (unseen === undefined) return OWNERS_OWN.obtain(draft);
    return Promise.reject(refuse(`Its preview did not say this: ${unseen}`));
  },
});

/** `mv -n` may leave a file where it is without an error, if its name was taken at the last moment. */
async function confirmMoved(deps: OwnerDeps, request: Request, report: FileReport): Promise<FileReport> {
  const left = await onServer(deps, request, (remote) =>
    findTaken(remote, request.path, namesOf(request.action)),
  ).catch(() => undefined);
  if (left?.length === 0) return report;
  const message = left
    ? `The server still has ${left.map(({ name }) => name).join(', ')} in the old place. Look at both places.`
    : 'The server reported no error, but Gatehouse could not look afterwards.';
  return { ...report, partly: true, message };
}

export async function runAction(deps: OwnerDeps, request: OwnerParams<'runFileAction'>): Promise<FileReport> {
  try {
    const { step, replaces, done } = await prepare(deps, request);
    const unasked = replaces.find((path) => !request.replaces.includes(path));
    if (unasked !== undefined) throw refuse(`${unasked} exists already.`);
    const job = await deps.pipeline.actForOwner(request.serverId, step, within(request.cautions));
    const report = reportOfJob(
      deps,
      request,
      job,
      job.record.effects?.some(isChange) ? `${done}.` : 'It was so already.',
    );
    const moves = request.action.kind === 'rename' || request.action.kind === 'move';
    return report.ok && moves ? await confirmMoved(deps, request, report) : report;
  } catch (error) {
    return reportOfError(deps, request, error);
  }
}
