import { isUtf8 } from 'node:buffer';
import { limits } from '../../../contract/limits.ts';
import type { LocalEntry } from '../../../contract/link.ts';
import type { RecipeStep } from '../../../contract/recipes.ts';
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { requireWithin, type Action } from '../../core/pipeline/tool.ts';
import { refusePlaceholder } from '../../core/plans/judge.ts';
import { planOf, type Operation } from '../../core/plans/plan.ts';
import { observed } from '../../platform/async/batches.ts';
import { describeAttributes, newEntriesOf } from './attributes.ts';
import type { FileContext, FileDeps } from './context.ts';
import { DIFF_BYTES, diffSections } from './diffs.ts';
import { dryRunOf, isSecret } from './dry-run.ts';
import { fileOperation, nothingToDo, refuseWithoutShell } from './operation.ts';
import type { PathState } from './path-state.ts';
import { noteChanged, requireUnchanged } from './read-hashes.ts';
import { planFolderSave, stagingOf } from './save-folder.ts';
import { missingParents, requireUsable } from './server/folder-steps.ts';
import { locate, type ResolvedPath } from './server/locate.ts';
import { octal } from './server/shell-functions.ts';
import { matches } from './server/snapshot.ts';
import { openLocalFolder, type LocalFolder } from './transfer/local-folder.ts';
import { fileSource } from './transfer/sources.ts';
import { bytesOf, payloadOf, stageFile } from './transfer/staging.ts';

type Request = Arguments<'remote_save'> & { checkEnv?: Record<string, string> | undefined };

/** Only text can be a step of a recipe, and a step cannot name an owner. */
function stepOf(args: Request, bytes: Buffer | undefined, mode: string | undefined): RecipeStep | undefined {
  if (!bytes || !isUtf8(bytes) || bytes.includes(0) || args.owner !== undefined) return undefined;
  const { remote_path: path, check, guard_s, sudo } = args;
  return { path, content: bytes.toString(), mode, check, guard_s, sudo };
}

/** The step names the folder, and uploads what is in it at each run. */
function uploadStepOf(args: Request, local: LocalEntry): RecipeStep | undefined {
  const { remote_path: path, if_exists, exclude, gitignore } = args;
  if (if_exists === 'skip' || if_exists === 'error') return undefined;
  const { mode, dir_mode, owner, check, guard_s, sudo } = args;
  const source = { local_path: local.path, if_exists, exclude, gitignore };
  return { path, ...source, mode, dir_mode, owner, check, guard_s, sudo };
}

async function planFileSave(
  context: FileContext,
  args: Request,
  resolved: ResolvedPath,
  local?: LocalEntry,
): Promise<Operation> {
  const { path } = resolved;
  if (resolved.entry?.kind === 'folder' || args.remote_path.endsWith('/')) {
    throw new Refusal(
      'invalid_arguments',
      withAdvice(
        `${args.remote_path} is a folder, so a file cannot take its place.`,
        "Give remote_path with the file's name.",
      ),
    );
  }
  const before = requireUsable(resolved.snapshot.stateOf(path), context.remote);
  const payload = local
    ? await stageFile(await stagingOf(context, local, []))
    : payloadOf(Buffer.from(args.content ?? ''));
  if (local) refusePlaceholder(local.path, payload.placeholder);
  const old = before.kind === 'file' ? before : undefined;
  const entries = await newEntriesOf(context, args, resolved);
  const { mode, owner } = old
    ? { mode: entries.wanted.mode ?? old.mode, owner: entries.wanted.owner ?? old.owner }
    : entries.file(local?.mode ?? 0o666, resolved.inheritance);
  const after: PathState = { kind: 'file', sha256: payload.sha256, mode, owner };
  const step = { path, before, after };
  const headers = { bytes: payload.size, mode: octal(mode), sha256: payload.sha256 };
  const bytes = payload.size <= DIFF_BYTES ? await bytesOf(payload) : undefined;
  const again = stepOf(args, bytes, args.mode ?? (local && !old ? octal(mode) : undefined));
  const seen = { expected: args.expected_sha256, localPath: local?.path };
  const parents = missingParents(resolved, entries);
  if (args.dry_run) {
    const notCompared = old && [resolved.asked, path].some((one) => isSecret(context, one)) ? [path] : [];
    const steps = notCompared.length > 0 || matches(before, after) ? [] : [...parents, step];
    if (steps.length > 0) requireUnchanged(context, path, before, seen);
    return dryRunOf(context, args, resolved, { steps, notCompared });
  }
  if (matches(before, after) && args.check === undefined) {
    noteChanged(context, path, [step], local?.path);
    const nothing = nothingToDo(context, [resolved.asked, path], {
      status: 'done',
      headers: { path, ...headers },
      text: 'The file has this content already.',
    });
    return { ...nothing, recipeStep: again };
  }
  requireUnchanged(context, path, before, seen);

  const attributes = await describeAttributes(context, args, resolved, [...parents, step]);
  const operation = await fileOperation(context, {
    verb: old ? ['Replace', 'Replaced'] : ['Create', 'Created'],
    resolved,
    steps: [...parents, step],
    snapshot: resolved.snapshot,
    source: fileSource(payload, mode, args.preserve_times ? local?.mtimeMs : undefined, old ? null : owner),
    check: args.check,
    checkEnv: args.checkEnv,
    guardSeconds: args.guard_s,
    localPath: local?.path,
    ...diffSections(
      context,
      {
        bytes: old ? (resolved.whole ? resolved.head : undefined) : Buffer.alloc(0),
        size: resolved.entry?.size ?? 0,
      },
      { bytes, size: payload.size },
    ),
    effects: [
      ...parents.map((parent) => ({ kind: 'create_folder', path: parent.path }) as const),
      { kind: 'write_file', path, replaces: old !== undefined, bytes: payload.size, from: local?.path },
      ...attributes.effects,
    ],
    hazards: attributes.hazards,
    done: {
      headers: { ...headers, owner: attributes.owners },
      text: old ? 'Saved. The old version is kept for remote_undo.' : 'Created.',
      textIfNotKept: 'Saved.',
    },
  });
  return { ...operation, recipeStep: again };
}

async function planSave(context: FileContext, args: Request): Promise<Operation> {
  const { caller, servers, judge } = context;
  refuseWithoutShell(judge, args.check, args.guard_s);
  const local =
    args.local_path === undefined
      ? undefined
      : await caller.local['local/describe']({
          path: args.local_path,
          ownerFolders: servers.localFolders,
        });
  if (local?.kind === 'missing')
    throw new Refusal('not_found', `${local.path} does not exist on this computer.`);
  if (local?.kind !== 'folder') {
    if (args.gitignore)
      throw new Refusal('invalid_arguments', 'gitignore is for a folder. Nothing was written.');
    return planAt(context, args, local);
  }
  // The folder is listed while the server looks for the destination.
  const opening = observed(
    openLocalFolder(await stagingOf(context, local, args.exclude ?? []), args.gitignore ?? false),
  );
  try {
    return await planAt(context, args, local, opening);
  } finally {
    await opening.then(
      ({ close }) => void close(),
      () => undefined,
    );
  }
}

async function planAt(
  context: FileContext,
  args: Request,
  local?: LocalEntry,
  folder?: Promise<LocalFolder>,
): Promise<Operation> {
  const resolved = await locate(context.remote, args.remote_path, { bytes: DIFF_BYTES, snapshot: true });
  if (resolved.entry && args.if_exists === 'error') {
    throw new Refusal('conflict', {
      owner: `${resolved.path} exists already, so nothing was written.`,
      assistant: `${resolved.path} exists already, and if_exists is "error". Nothing was written.`,
    });
  }
  if (resolved.entry && args.if_exists === 'skip') {
    return nothingToDo(context, [], {
      status: 'done',
      headers: { path: resolved.path, skipped: 'yes', dry_run: args.dry_run ? 'yes' : undefined },
      text: 'It exists already and was left alone.',
    });
  }
  if (!local || !folder) return planFileSave(context, args, resolved, local);
  const operation = await planFolderSave(context, args, resolved, local, await folder);
  return args.dry_run ? operation : { ...operation, recipeStep: uploadStepOf(args, local) };
}

export function saveAction(deps: FileDeps, args: Request): Action {
  if ((args.content === undefined) === (args.local_path === undefined)) {
    throw new Refusal('invalid_arguments', 'Give either content or local_path.');
  }
  requireWithin(
    'content',
    args.content,
    limits.contentBytes,
    'Write it to a local file and give local_path.',
  );
  requireWithin('check', args.check, limits.scriptBytes, 'Put it in a file.');
  refusePlaceholder('content', args.content);
  return {
    kind: 'action',
    overSftp: true,
    summary: args.local_path ? `${args.local_path} → ${args.remote_path}` : args.remote_path,
    reason: args.reason,
    target: { name: args.server },
    sudo: args.sudo,
    alwaysChanges: !args.dry_run,
    sends: args.local_path,
    waitSeconds: args.wait_s,
    plan: async (context) => planOf(await planSave({ ...deps, ...context }, args)),
  };
}
