/** What saves, edits, folder uploads and their undos have in common. */
import { remark, type Effect } from '../../../contract/effects.ts';
import { distinctHazards, hazardsIn, type Hazard } from '../../../contract/hazards.ts';
import { limits } from '../../../contract/limits.ts';
import { Refusal, type Headers } from '../../../contract/refusal.ts';
import type { Section } from '../../../contract/views.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { section } from '../../core/pipeline/card.ts';
import type { ApplyContext, OperationKind } from '../../core/pipeline/operation-kind.ts';
import { predictGuard } from '../../core/plans/guard-prediction.ts';
import { accountsOf, refusePlaceholder, type Judge, type RunAs } from '../../core/plans/judge.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import { plainCheck } from '../../core/plans/plain-steps.ts';
import type { Findings, OperationOf, Prediction } from '../../core/plans/plan.ts';
import { skippedInWords } from '../../core/undo/undo-kind.ts';
import { KeyedMutex } from '../../platform/async/keyed-mutex.ts';
import { onlySftp } from '../../platform/hosts/host.ts';
import { pathHazards, pathMayLockOut } from '../../platform/policy/index.ts';
import type { FileContext, FileDeps } from './context.ts';
import { fileFootprint } from './footprint.ts';
import type { FilesUndo, PathStep } from './path-state.ts';
import { noteChanged } from './read-hashes.ts';
import { applyChange, type FileChange } from './server/apply.ts';
import { applyOverSftp } from './sftp/apply.ts';
import { roomHazard } from './sftp/old-versions.ts';

export interface FileRequest extends FileChange {
  /** As a request ("Edit") and as a record ("Edited"). */
  verb: [string, string];
  /** In place of the verb and the path. */
  words?: { title: string; done: string };
  sections: Section[];
  /** The same with secrets masked. */
  recorded?: Section[];
  findings?: Findings;
  /** The local file or folder that the content came from. */
  localPath?: string | undefined;
  /** For an undo: the files that it leaves, because they were changed since. */
  skipped?: string[];
  done: { headers: Headers; text: string; textIfNotKept?: string };
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    change_files: FileRequest;
    /** A call that turns out to have nothing to do. It has read the file, so it may still need the owner's yes. */
    compare_files: { path: string; result: Outcome | Refusal };
  }
}

export function nothingToDo(
  { server, remote, judge }: FileContext,
  paths: string[],
  result: Outcome | Refusal,
): OperationOf<'compare_files'> {
  const told = result instanceof Refusal ? result.message : (result.text ?? '');
  return {
    kind: 'compare_files',
    serverId: server.id,
    params: { path: paths.at(-1) ?? 'a path', result },
    accounts: accountsOf(remote.access),
    effects: [remark(`changes nothing, and tells the assistant: ${told}`)],
    hazards: judge.secretFiles(paths),
  };
}

export const compareKind: OperationKind<'compare_files'> = {
  describe: ({ params }) => ({ title: `Compare ${params.path}`, sections: [], change: null }),
  apply({ params: { result } }) {
    if (result instanceof Refusal) throw result;
    return result;
  },
};

async function carryOut(
  context: FileContext & ApplyContext,
  request: FileRequest,
  mutex: KeyedMutex,
): Promise<Outcome> {
  const { job, remote, server, change: entry } = context;
  const record = (undo: FilesUndo) => entry.begin('files', undo);
  const applied = await mutex
    .run(`${server.id}${request.resolved.path}`, job.signal, () =>
      remote.facts.sftpOnly
        ? applyOverSftp(context, request, record)
        : applyChange(job, remote, request, record),
    )
    .catch((error: unknown) => {
      if (error instanceof Refusal || error === job.signal.reason) entry.drop();
      throw error;
    });
  entry.noteSkipped(request.skipped ?? []);
  entry.settle(applied.state, applied.state === 'applied');
  if (applied.state === 'unknown') {
    const { why: note, forOwner } = applied;
    return { status: 'outcome_unknown', headers: { note }, ...(forOwner && { forOwner }) };
  }
  if (applied.state === 'put_back') {
    job.update({ change: null });
    if (applied.result instanceof Refusal) throw applied.result;
    return applied.result;
  }
  noteChanged(context, request.resolved.path, request.steps, request.localPath);
  const late = job.signal.aborted
    ? `The stop came too late: the change was complete${request.notKept ? '' : ', and can be undone'}.`
    : '';
  const headers = {
    path: request.resolved.path,
    ...request.done.headers,
    skipped: request.skipped?.length || undefined,
    note: [request.done.headers.note, applied.unseen, late].filter(Boolean).join(' ') || undefined,
    check: request.check === undefined ? undefined : 'passed',
    guard: applied.guard,
    undo: request.notKept ? 'none' : undefined,
  };
  const skipped = request.skipped?.length && skippedInWords(request.skipped);
  const forOwner = [skipped, applied.unseen, late].filter(Boolean).join(' ');
  const { text, textIfNotKept = text } = request.done;
  return {
    status: 'done',
    headers,
    text: request.notKept ? textIfNotKept : text,
    ...(forOwner && { forOwner }),
  };
}

export const pathsOf = (asked: string, steps: PathStep[]) => [
  asked,
  ...steps
    .filter((step) => step.before.kind !== 'folder' && step.after.kind !== 'folder')
    .map((step) => step.path),
];

export const checkSection = (check: string | undefined) =>
  section('Check (if it fails, the old content is put back)', 'command', check);

export function refuseWithoutShell(
  { facts }: Judge,
  check: string | undefined,
  guardSeconds: number | undefined,
) {
  if (facts?.sftpOnly && check !== undefined) throw onlySftp('it cannot run a check');
  if (facts?.sftpOnly && guardSeconds !== undefined) throw onlySftp('it cannot run a guard');
}

/** What holds for a change to these paths, whatever their content. */
export function predictFileChange(
  judge: Judge,
  paths: string[],
  { check, checkEnv, guardSeconds, sudo }: Pick<FileChange, 'check' | 'checkEnv' | 'guardSeconds'> & RunAs,
): Prediction {
  refuseWithoutShell(judge, check, guardSeconds);
  refusePlaceholder('check', check);
  const checkJudged = check === undefined ? undefined : judge.command(check, { sudo, env: checkEnv });
  const secret = Object.entries(checkEnv ?? {}).find(
    ([name, value]) => check?.includes(name) && refersToSecret(value),
  );
  if (secret)
    throw new Refusal(
      'invalid_arguments',
      `${secret[0]} goes into a check, where a named secret is not expanded.`,
    );
  const guard = predictGuard(
    paths.some((path) => pathMayLockOut(path)) || (checkJudged?.mayLockOut ?? false),
    guardSeconds,
  );
  const isPlain = plainCheck(check ?? '', paths) !== undefined;
  const ofCheck = (checkJudged?.effects ?? []).map((hint): Effect =>
    isPlain ? remark(`its check ${hint}`) : { kind: 'unknown', hint: `its check ${hint}` },
  );
  return {
    accounts: [...accountsOf({ sudo }), ...(checkJudged?.accounts ?? [])],
    effects: [...ofCheck, ...guard.effects],
    hazards: [
      ...judge.secretFiles(paths),
      ...distinctHazards(paths.flatMap((path) => pathHazards(path))).slice(0, 10),
      ...hazardsIn('The check', checkJudged?.hazards ?? []),
      ...guard.hazards,
    ],
  };
}

export async function fileOperation(
  context: FileContext,
  {
    effects,
    hazards = [],
    cautions = [],
    ...request
  }: FileRequest & { effects: Effect[]; hazards?: Hazard[]; cautions?: string[] },
): Promise<OperationOf<'change_files'>> {
  const { server, remote, judge } = context;
  const { resolved, steps, check, checkEnv: env } = request;
  const { sudo, user } = remote.access;
  const general = predictFileChange(judge, pathsOf(resolved.asked, steps), { ...request, sudo });
  const link = resolved.asked === resolved.path ? [] : [remark(`reaches it as ${resolved.asked}`)];
  const lacksRoom = remote.facts.sftpOnly && (await roomHazard(context, steps, request.words !== undefined));
  const footprint = await fileFootprint(context, request, cautions);
  return {
    kind: 'change_files',
    serverId: server.id,
    params: { ...request, notKept: Boolean(lacksRoom) },
    footprint: lacksRoom ? { ...footprint, undo: 'none' } : footprint,
    serviceSteps: check === undefined ? undefined : judge.checkSteps(check, { env, sudo, user }),
    accounts: general.accounts,
    effects: [...effects, ...link, ...general.effects],
    hazards: [...(lacksRoom ? [lacksRoom] : []), ...hazards, ...general.hazards],
  };
}

export function changeKind(deps: FileDeps): OperationKind<'change_files'> {
  /** Changes to one path on one server take turns. */
  const mutex = new KeyedMutex();
  return {
    describe: ({
      params: { verb, words, resolved, sections, recorded = sections, findings, check, notKept },
    }) => ({
      title: words?.title ?? `${verb[0]} ${resolved.path}`,
      sections: [...sections, ...checkSection(check)],
      recorded: [...recorded, ...checkSection(check)],
      findings,
      change: {
        done: words?.done ?? `${verb[1]} ${resolved.path}`,
        undo: notKept ? 'none' : 'full',
        undoText: notKept
          ? 'It cannot be undone, because there is no room to keep the old versions.'
          : `The files can be put back for ${limits.backupDays} days.`,
      },
    }),
    apply: ({ params }, context) => carryOut({ ...deps, ...context }, params, mutex),
  };
}
