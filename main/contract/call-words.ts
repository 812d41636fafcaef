/** A call in the owner's words, written from its typed fields. The window shows them, and the search finds them. */
import { EMPTY_KEPT } from './kept.ts';
import { limits } from './limits.ts';
import type { RefusalCode } from './refusal.ts';
import { declarationOf } from './tools.ts';
import type { CallView } from './views.ts';

type Named = Pick<CallView, 'tool' | 'summary'>;
type Ended = Pick<
  CallView,
  'status' | 'refusal' | 'exitCode' | 'signal' | 'fellShort' | 'dryRun' | 'lockedOut' | 'brokeSite'
>;
type Tint = 'neutral' | 'accent' | 'good' | 'warning' | 'bad';

/** Entries of the history that no tool makes. */
const OWN_TITLES = new Map([
  ['terminal', 'Shared terminal'],
  [EMPTY_KEPT, 'Empty the kept files'],
]);

export function titleOf({ tool }: Named): string {
  return declarationOf(tool)?.title ?? OWN_TITLES.get(tool) ?? 'Unknown request';
}

/** What goes before a call's summary. */
export function verbOf(call: Named): string | null {
  const declared = declarationOf(call.tool);
  return declared && call.summary !== '' ? declared.verb : titleOf(call);
}

export const summaryOf = ({ tool, summary }: Named) =>
  declarationOf(tool)?.shownSummary?.(summary) ?? summary;

export const contextOf = ({ parent, client }: Pick<CallView, 'parent' | 'client'>) =>
  parent ? `Step of ${parent}` : client;

export const LOCKED_OUT = 'Locked you out, reversed';

const refusalBadges: Partial<Record<RefusalCode, [Tint, string]>> = {
  denied: ['neutral', 'Denied'],
  approval_expired: ['neutral', 'Expired'],
  rules_not_accepted: ['neutral', 'Shown the rules'],
  check_failed: ['bad', 'Check failed'],
  conflict: ['bad', 'Conflict'],
  ssh_failed: ['bad', 'No connection'],
  sudo_failed: ['bad', 'Failed'],
  file_failed: ['bad', 'Failed'],
  database_failed: ['bad', 'Failed'],
  app_failed: ['bad', 'Failed'],
};

export function outcomeOf({
  status,
  refusal,
  exitCode,
  signal,
  fellShort,
  dryRun,
  lockedOut,
  brokeSite,
}: Ended): [Tint, string] {
  if (lockedOut) return ['bad', LOCKED_OUT];
  if (brokeSite) return ['bad', 'Site went down'];
  switch (status) {
    case 'running':
      return ['accent', 'Running'];
    case 'awaiting_owner':
      return ['warning', 'Waiting'];
    case 'cancelled':
      return ['neutral', 'Stopped'];
    case 'timed_out':
      return ['bad', 'Timed out'];
    case 'outcome_unknown':
      return ['bad', 'Outcome unknown'];
    case 'refused':
      return (refusal && refusalBadges[refusal]) ?? ['warning', 'Refused'];
    case 'done':
      if (dryRun) return ['neutral', 'Preview only'];
      if (fellShort && !exitCode && !signal) return ['bad', 'Failed'];
      if (signal !== null) return ['bad', `Ended by ${signal}`];
      return exitCode ? ['bad', `Exit ${exitCode}`] : ['good', 'Done'];
  }
}

/** Each must hold for every refusal with its code, those in the history of an earlier version too. */
const refusalSentences: Record<RefusalCode, string> = {
  app_not_running: 'Gatehouse was not running.',
  window_closed: 'Gatehouse’s window was closed, and nothing reaches a server while you cannot watch.',
  not_let_in: '“Let the assistant in” was off for this server.',
  credentials_missing: 'Gatehouse did not have all that it needs to log in. See the Connection tab.',
  app_outdated: 'The assistant’s link to Gatehouse is newer than the app. Update Gatehouse.',
  bridge_outdated: 'The assistant’s link to Gatehouse is older than the app. Start the assistant again.',
  app_no_answer: 'Gatehouse did not answer in time.',
  ssh_failed: 'Gatehouse could not reach the server or log in, or the connection was lost.',
  host_key_unknown: 'Gatehouse did not log in, because the server’s key was not trusted yet.',
  host_key_changed: 'Gatehouse did not go on, because the server did not show the key that you trust.',
  rules_not_accepted: 'The assistant was shown your rules first. It must accept them before it tries again.',
  look_only: 'The server was at Look only, and this does more than look or needs your approval.',
  not_inspection:
    'The assistant sent this as a look, but Gatehouse could not be sure that it is a harmless one, so it did not run.',
  denied: 'You said no to this, in the window or through one of your rules.',
  approval_expired: `It waited ${limits.approvalSeconds / 60} minutes for your answer, and did not run.`,
  local_path_forbidden: 'It named a place on this computer that the assistant may not use.',
  conflict: 'Something was not as the assistant expected, such as a file that had changed meanwhile.',
  check_failed: 'The change did not pass its check, so it was reversed.',
  not_found: 'It named something that is not there, such as a file, a server or a job.',
  invalid_arguments: 'The assistant’s request was incomplete or wrong, and it was told why.',
  limit_exceeded: 'It was too large, or there were too many requests at once.',
  sudo_failed: 'It could not run as root, or as the account that it named.',
  file_failed: 'A file could not be read or written.',
  database_failed: 'The database could not be reached, or answered with an error.',
  app_failed: 'Something went wrong in Gatehouse itself.',
  unavailable: 'This does not work on this server.',
};

const statusSentences: Partial<Record<CallView['status'], string>> = {
  awaiting_owner: 'It waits for your answer.',
  cancelled: 'It was stopped before its end.',
  timed_out: 'It ran for longer than its time limit.',
  outcome_unknown: 'Gatehouse did not see how this ended. Look at the server before it is tried again.',
};

/** Why a call ended as it did, or null when its badge says it all. */
export function explanationOf(call: Ended & Pick<CallView, 'forOwner'>): string | null {
  const { status, refusal, lockedOut, forOwner } = call;
  if (lockedOut) return ['This change locked you out and was reversed.', forOwner].filter(Boolean).join(' ');
  return forOwner ?? (refusal ? refusalSentences[refusal] : statusSentences[status]) ?? null;
}
