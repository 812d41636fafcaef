import { limits } from '../../../contract/limits.ts';
import type { PathView } from '../../../contract/views.ts';
import type { OwnerParams } from '../../../contract/window.ts';
import { list } from './server/listing.ts';
import { locate, requireEntry } from './server/locate.ts';
import { decodeFile, decodeStart } from './server/text.ts';
import { BROWSING_MS } from '../../core/pipeline/runner.ts';
import { lockedOut } from '../../platform/store/calls.ts';
import { statusOf } from '../../platform/store/changes.ts';
import { reportOf, runAsOwner } from '../../core/window/reports.ts';
import type { Handlers, Parts } from '../../core/window/handlers.ts';

const VIEW_BYTES = 512 * 1024;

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
  } finally {
    borrowed.giveBack();
  }
}

export const fileRequests = (parts: Parts) =>
  ({
    pickPath: (request) => parts.desktop.pickPath(request),
    openPath: (params) => openPath(parts, params),
    async upload({ serverId, path, localPath, sudo }) {
      const args = { remote_path: path, local_path: localPath, sudo };
      return reportOf(await runAsOwner(parts, serverId, 'remote_save', args), `Uploaded to ${path}.`);
    },
    async download({ serverId, path, localPath, sudo }) {
      const args = { remote_path: path, local_path: localPath, sudo };
      return reportOf(await runAsOwner(parts, serverId, 'remote_load', args), `Saved as ${localPath}.`);
    },
    listChanges: ({ serverId, before, limit }) =>
      parts.changes.list(serverId, before, limit).map((change) => {
        const { id, client, title, reason, at, sections } = change;
        const call = change.state === 'put_back' ? parts.jobs.recordOf(change.job) : undefined;
        const status = { ...statusOf(change), lockedOut: call ? lockedOut(call) : false };
        return { id, serverId, client, title, reason, at, sections, ...status };
      }),
    async undoChange({ change }) {
      const found = parts.changes.find(change);
      if (!found) throw new Error('That change is no longer in the history.');
      const args = { change, task: found.task ?? undefined };
      return reportOf(await runAsOwner(parts, found.serverId, 'remote_undo', args), 'Undone.');
    },
  }) satisfies Partial<Handlers>;
