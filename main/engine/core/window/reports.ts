/** Calls that the owner makes from the window. */
import { explanationOf } from '../../../contract/call-words.ts';
import type { ToolName } from '../../../contract/tools.ts';
import type { Report } from '../../../contract/window.ts';
import type { Job } from '../jobs/job.ts';
import { chosenFile } from '../../features/files/chosen-file.ts';
import type { Parts } from './handlers.ts';

/** The owner's name in the history. */
export const OWNER = 'You';

export function runAsOwner(parts: Parts, serverId: string, tool: ToolName, args: object): Promise<Job> {
  const caller = {
    id: OWNER,
    name: OWNER,
    confirms: false,
    local: chosenFile(tool === 'remote_load' ? 'write' : 'read'),
    readHashes: new Map<string, string>(),
    acceptedRules: new Set<string>(),
    gone: new AbortController().signal,
  };
  return parts.gate.runForOwner(caller, parts.servers.get(serverId), tool, args);
}

export function reportOf({ record, view }: Job, done: string): Report {
  if (record.status !== 'done' || record.headers.succeeded === 'no')
    return { ok: false, message: explanationOf(view) ?? 'It did not succeed. Activity has the details.' };
  if (record.signal === null && !record.exitCode)
    return { ok: true, message: [done, view.forOwner].filter(Boolean).join(' ') };
  return {
    ok: false,
    message: `The command failed (${record.signal ?? `exit code ${String(record.exitCode)}`}). Its output is in Activity.`,
  };
}
