/** A call in the owner's words. */
import type { RefusalCode } from '../../../main/contract/refusal.ts';
import { isToolName, tools, type ToolName } from '../../../main/contract/tools.ts';
import type { CallView } from '../../../main/contract/views.ts';
import type { Tint } from '../../ui/layout.tsx';

export const isOwners = (call: CallView) => call.client === 'You';

export const isLive = ({ status }: CallView) => status === 'running' || status === 'awaiting_owner';

/** Durations leave out the wait for the owner. */
export const runningSince = (call: CallView) => call.ranAt ?? call.startedAt;

/** The record of a shared terminal. It lasts as long as the sharing does, and is no job. */
export const isTerminalRecord = ({ tool }: CallView) => tool === 'terminal';

const ownWordsOf = (call: CallView) => (isTerminalRecord(call) ? 'Shared terminal' : call.tool);

export const titleOf = (call: CallView) =>
  isToolName(call.tool) ? tools[call.tool].title : ownWordsOf(call);

const verbs: Record<ToolName, string | null> = {
  remote_inspect: null,
  remote_exec: null,
  remote_read: 'Read',
  remote_edit: 'Edit',
  remote_save: 'Upload',
  remote_load: 'Download',
  remote_undo: 'Undo',
  remote_status: 'List servers and jobs',
  job_read: 'Read job',
  job_cancel: 'Cancel job',
  session_rules_accept: 'Accept the rules',
  terminal_open: 'Open a terminal',
  terminal_send: 'Type in',
  terminal_read: 'Read terminal',
  terminal_close: 'Close terminal',
  server_propose: 'Suggest',
  task_update: 'Task:',
  history_search: 'Search the history',
  recipe_read: 'Read recipes',
  recipe_save: 'Store recipe',
  recipe_run: 'Run recipe',
};

/** What goes before a call's summary. A command speaks for itself. */
export const verbOf = (call: CallView) => (isToolName(call.tool) ? verbs[call.tool] : ownWordsOf(call));

const refusals: Partial<Record<RefusalCode, [Tint, string]>> = {
  denied: ['neutral', 'Denied'],
  approval_expired: ['neutral', 'Expired'],
  rules_not_accepted: ['neutral', 'Shown the rules'],
  check_failed: ['bad', 'Check failed'],
  conflict: ['bad', 'Conflict'],
  ssh_failed: ['bad', 'No connection'],
  sudo_failed: ['bad', 'Failed'],
  file_failed: ['bad', 'Failed'],
  app_failed: ['bad', 'Failed'],
};

export function outcomeOf({ status, refusal, exitCode, signal, fellShort }: CallView): [Tint, string] {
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
      return (refusal && refusals[refusal]) ?? ['warning', 'Refused'];
    case 'done':
      if (fellShort && !exitCode && !signal) return ['bad', 'Failed'];
      if (signal !== null) return ['bad', `Ended by ${signal}`];
      return exitCode ? ['bad', `Exit ${exitCode}`] : ['good', 'Done'];
  }
}

/** Tells news of a call's status from the far more frequent news of its output. */
export function statusWatch(): (call: CallView) => boolean {
  const live = new Map<string, CallView['status']>();
  return (call) => {
    const isNew = live.get(call.job) !== call.status;
    if (isLive(call)) live.set(call.job, call.status);
    else live.delete(call.job);
    return isNew;
  };
}
