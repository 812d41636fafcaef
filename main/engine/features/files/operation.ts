/** What saves, edits, folder uploads and their undos have in common. */
import { limits } from '../../../contract/limits.ts';
import { Refusal, type Headers } from '../../../contract/refusal.ts';
import type { Card, Section } from '../../../contract/views.ts';
import { applyChange, type FileChange } from './server/apply.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { pathMayLockOut, pathWarnings } from '../../platform/policy/index.ts';
import type { PathStep } from '../../platform/store/changes.ts';
import { guardWords } from '../../core/plans/guard-prediction.ts';
import {
  judge,
  refusePlaceholder,
  secretPathWarnings,
  type Judging,
  type RunAs,
} from '../../core/plans/judge.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import { ChangeEntry } from '../../core/undo/change-entry.ts';
import { noteChanged } from './read-hashes.ts';
import { section, type Plan, type Planning } from '../../core/pipeline/tool.ts';

export interface FileRequest extends FileChange {
  /** As a request ("Edit") and as a record ("Edited"). */
  verb: [string, string];
  reason?: string | undefined;
  sections: Section[];
  /** The same with secrets masked. */
  recorded?: Section[];
  effects: string[];
  /** Reasons of its own to ask the owner at every level. */
  warnings?: string[];
  undoes?: string;
  /** The local file or folder that the content came from. */
  localPath?: string | undefined;
  done: { headers: Headers; text: string };
}

/** For a call that turns out to have nothing to do. It reads, so it may still need the owner's yes. */
export function planNothing(planning: Planning, paths: string[], headers: Headers, text: string): Plan {
  const warnings = secretPathWarnings(planning, paths);
  return {
    changes: false,
    mustAsk: warnings.length > 0,
    card: {
      title: `Compare ${paths.at(-1) ?? 'a path'}`,
      sudo: planning.remote.access.sudo,
      reason: planning.job.record.reason,
      sections: [],
      effects: [`changes nothing, and tells the assistant: ${text}`],
      warnings,
      undo: null,
    },
    run: () => Promise.resolve({ status: 'done', headers, text }),
  };
}

async function carryOut(planning: Planning, request: FileRequest): Promise<Outcome> {
  const { job, remote, server, fileTurns } = planning;
  const entry = new ChangeEntry(planning, `${request.verb[1]} ${request.place.path}`, request.undoes);
  const applied = await fileTurns
    .run(`${server.id}${request.place.path}`, job.signal, () =>
      applyChange(job, remote, request, (back) => entry.begin(back)),
    )
    .catch((error: unknown) => {
      if (error instanceof Refusal || error === job.signal.reason) entry.drop();
      throw error;
    });
  entry.settle(applied.state, applied.state === 'applied');
  if (applied.state === 'unknown') return { status: 'outcome_unknown', headers: { note: applied.why } };
  if (applied.state === 'put_back') {
    job.update({ change: null });
    if (applied.result instanceof Refusal) throw applied.result;
    return applied.result;
  }
  noteChanged(planning, request.place.path, request.steps, request.localPath);
  const late = job.signal.aborted
    ? 'The stop came too late: the change was complete, and can be undone.'
    : '';
  const headers = {
    path: request.place.path,
    ...request.done.headers,
    note: [request.done.headers.note, applied.unseen, late].filter(Boolean).join(' ') || undefined,
    check: request.check === undefined ? undefined : 'passed',
    guard: applied.guard,
  };
  const forOwner = [applied.unseen, late].filter(Boolean).join(' ');
  return { status: 'done', headers, text: request.done.text, ...(forOwner && { forOwner }) };
}

export const pathsOf = (asked: string, steps: PathStep[]) => [
  asked,
  ...steps
    .filter((step) => step.before.kind !== 'folder' && step.after.kind !== 'folder')
    .map((step) => step.path),
];

/** What the owner must be told of a change to these paths, whatever their content. */
export function fileCautions(
  judging: Judging,
  paths: string[],
  { check, checkEnv, guardSeconds, sudo }: Pick<FileChange, 'check' | 'checkEnv' | 'guardSeconds'> & RunAs,
): Pick<Card, 'sections' | 'effects' | 'warnings'> & { mustAsk: boolean } {
  refusePlaceholder('check', check);
  const checkJudged = check === undefined ? undefined : judge(judging, check, { sudo, env: checkEnv });
  const secret = Object.entries(checkEnv ?? {}).find(
    ([name, value]) => check?.includes(name) && refersToSecret(value),
  );
  if (secret)
    throw new Refusal(
      'invalid_arguments',
      `${secret[0]} goes into a check, where a named secret is not expanded.`,
    );
  const warnings = [
    ...secretPathWarnings(judging, paths),
    ...[...new Set(paths.flatMap((path) => pathWarnings(path)))].slice(0, 10),
    ...(checkJudged?.warnings.map((warning) => `The check: ${warning}`) ?? []),
  ];
  const guard = guardWords(
    paths.some((path) => pathMayLockOut(path)) || (checkJudged?.mayLockOut ?? false),
    guardSeconds,
  );
  return {
    mustAsk: warnings.length > 0,
    sections: section('Check (if it fails, the old content is put back)', 'command', check),
    effects: [...(checkJudged?.effects.map((effect) => `its check ${effect}`) ?? []), ...guard.effects],
    warnings: [...warnings, ...guard.warnings],
  };
}

export function planFileChange(planning: Planning, request: FileRequest): Plan {
  const { place, steps, warnings = [] } = request;
  const { sudo } = planning.remote.access;
  const cautions = fileCautions(planning, pathsOf(place.asked, steps), { ...request, sudo });
  return {
    changes: true,
    mustAsk: cautions.mustAsk || warnings.length > 0,
    card: {
      title: `${request.verb[0]} ${place.path}`,
      sudo,
      reason: request.reason ?? null,
      sections: [...request.sections, ...cautions.sections],
      effects: [
        ...request.effects,
        ...(place.asked === place.path ? [] : [`reaches it as ${place.asked}`]),
        ...cautions.effects,
      ],
      warnings: [...warnings, ...cautions.warnings],
      undo: { possible: true, text: `The files can be put back for ${limits.backupDays} days.` },
    },
    recorded: [...(request.recorded ?? request.sections), ...cautions.sections],
    run: () => carryOut(planning, request),
  };
}
