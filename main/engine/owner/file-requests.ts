import { limits } from '../../contract/limits.ts';
import { messageOf } from '../../contract/refusal.ts';
import type { ToolName } from '../../contract/tools.ts';
import type { PathView } from '../../contract/views.ts';
import type { OwnerParams, Report } from '../../contract/window.ts';
import { list } from '../files/listing.ts';
import { locate, requireEntry } from '../files/locate.ts';
import { SUDO_CURE } from '../files/shell-functions.ts';
import { decodeFile, decodeStart } from '../files/text.ts';
import { BROWSING_MS } from '../gate/runner.ts';
import { chosenFile } from './chosen-file.ts';
import type { Handlers, Parts } from './parts.ts';
import { forOwner } from './wording.ts';

const VIEW_BYTES = 512 * 1024;

/** The owner has a switch where the assistant has an argument. */
const inOwnersWords = (message: string) => forOwner(message).replace(SUDO_CURE, '');

/** The owner sees files as they are: nothing is masked, and nothing is stored. */
async function openPath(parts: Parts, { serverId, path, sudo }: OwnerParams<'openPath'>): Promise<PathView> {
  const server = parts.servers.get(serverId);
  const borrowed = parts.hosts.borrow(server, BROWSING_MS);
  const signal = AbortSignal.timeout(limits.approvalSeconds * 1000);
  try {
    const remote = {
      host: borrowed.host,
      facts: await borrowed.host.facts(signal),
      access: { sudo, signal },
    };
    const place = await locate(remote, path, { bytes: VIEW_BYTES });
    const entry = requireEntry(place, remote);
    if (place.head) {
      const text = (place.whole ? decodeFile : decodeStart)(place.head, server.encoding)?.text ?? null;
      return { kind: 'file', path: place.path, entry, text, truncated: !place.whole };
    }
    const { entries, truncated } = await list(remote, place.path, { recursive: false, hidden: true });
    return { kind: 'folder', path: place.path, entries, truncated };
  } catch (error) {
    throw new Error(inOwnersWords(messageOf(error)), { cause: error });
  } finally {
    borrowed.giveBack();
  }
}

async function runAsOwner(
  parts: Parts,
  serverId: string,
  tool: ToolName,
  args: object,
  done: string,
): Promise<Report> {
  const caller = {
    name: 'You',
    confirms: false,
    local: chosenFile(tool === 'remote_load' ? 'write' : 'read'),
    seen: new Map<string, string>(),
    acceptedRules: new Set<string>(),
    gone: new AbortController().signal,
  };
  const { record, text } = await parts.gate.runForOwner(caller, parts.servers.get(serverId), tool, args);
  if (record.status !== 'done')
    return { ok: false, message: inOwnersWords(text || String(record.headers.note)) };
  if (record.signal === null && !record.exitCode) return { ok: true, message: done };
  return {
    ok: false,
    message: `The command failed (${record.signal ?? `exit code ${String(record.exitCode)}`}). Its output is in Activity.`,
  };
}

export const fileRequests = (parts: Parts) =>
  ({
    pickPath: (request) => parts.desktop.pickPath(request),
    openPath: (params) => openPath(parts, params),
    upload: ({ serverId, path, localPath, sudo }) =>
      runAsOwner(
        parts,
        serverId,
        'remote_save',
        { remote_path: path, local_path: localPath, sudo },
        `Uploaded to ${path}.`,
      ),
    download: ({ serverId, path, localPath, sudo }) =>
      runAsOwner(
        parts,
        serverId,
        'remote_load',
        { remote_path: path, local_path: localPath, sudo },
        `Saved as ${localPath}.`,
      ),
    listChanges: ({ serverId, before, limit }) =>
      parts.changes
        .list(serverId, before, limit)
        .map(({ id, client, title, reason, at, state, sections }) => {
          const canUndo =
            (state === 'applied' || state === 'unknown') && Date.now() - at < limits.backupDays * 86_400_000;
          return { id, serverId, client, title, reason, at, state, sections, canUndo };
        }),
    undoChange({ change }) {
      const found = parts.changes.find(change);
      if (!found) throw new Error('That change is no longer in the history.');
      return runAsOwner(parts, found.serverId, 'remote_undo', { change }, 'Undone.');
    },
  }) satisfies Partial<Handlers>;
