import type { Desktop } from '../../../contract/desktop.ts';
import { limits } from '../../../contract/limits.ts';
import type { PathView } from '../../../contract/views.ts';
import type { OwnerParams } from '../../../contract/window.ts';
import type { Pipeline } from '../../core/pipeline/pipeline.ts';
import { BROWSING_MS } from '../../core/pipeline/runner.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import { reportOf } from '../../core/window/reports.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import type { Servers } from '../../platform/store/servers.ts';
import { chosenFile } from './chosen-file.ts';
import { list } from './server/listing.ts';
import { locate, requireEntry } from './server/locate.ts';
import { decodeFile, decodeStart } from './text/encoding.ts';

export interface FileRequestDeps {
  servers: Servers;
  hosts: Hosts;
  pipeline: Pipeline;
  desktop: Pick<Desktop, 'pickPath'>;
}

const VIEW_BYTES = 512 * 1024;

/** The owner sees files as they are: nothing is masked, and nothing is stored. */
async function openPath(
  deps: FileRequestDeps,
  { serverId, path, sudo }: OwnerParams<'openPath'>,
): Promise<PathView> {
  const server = deps.servers.get(serverId);
  const borrowed = deps.hosts.borrow(server, BROWSING_MS);
  const signal = AbortSignal.timeout(limits.approvalSeconds * 1000);
  try {
    const remote = {
      host: borrowed.host,
      facts: await borrowed.host.facts(signal),
      access: { sudo, signal },
    };
    const resolved = await locate(remote, path, { bytes: VIEW_BYTES });
    const entry = requireEntry(resolved, remote);
    if (resolved.head) {
      const text = (resolved.whole ? decodeFile : decodeStart)(resolved.head, server.encoding)?.text ?? null;
      return { kind: 'file', path: resolved.path, entry, text, truncated: !resolved.whole };
    }
    const { entries, truncated } = await list(remote, resolved.path, { recursive: false, hidden: true });
    return { kind: 'folder', path: resolved.path, entries, truncated };
  } finally {
    borrowed.release();
  }
}

export const fileRequests = (deps: FileRequestDeps) =>
  ({
    pickPath: (request) => deps.desktop.pickPath(request),
    openPath: (params) => openPath(deps, params),
    async upload({ serverId, path, localPath, sudo }) {
      const args = { remote_path: path, local_path: localPath, sudo };
      return reportOf(
        await deps.pipeline.runForOwner(serverId, 'remote_save', args, chosenFile('read')),
        `Uploaded to ${path}.`,
      );
    },
    async download({ serverId, path, localPath, sudo }) {
      const args = { remote_path: path, local_path: localPath, sudo };
      return reportOf(
        await deps.pipeline.runForOwner(serverId, 'remote_load', args, chosenFile('write')),
        `Saved as ${localPath}.`,
      );
    },
  }) satisfies Partial<Handlers>;
