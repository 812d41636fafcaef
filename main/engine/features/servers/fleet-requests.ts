import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Handlers } from '../../core/window/handlers.ts';
import type { ServerDeps } from './deps.ts';
import { chosenOf, sortOut } from './import.ts';
import { switchOn } from './requests.ts';
import { listText, readList, type Candidate } from './server-list.ts';
import { readConfig } from './ssh-config-import.ts';

export function fleetRequests(deps: ServerDeps) {
  const { servers, account, proposals } = deps;
  /** What is imported is what the owner was shown, whatever has become of the file since. */
  let shown: { id: number; candidates: Candidate[] } = { id: 0, candidates: [] };
  return {
    setTagLetIn({ tag, on }) {
      for (const server of servers.tagged(tag)) {
        if (on) switchOn(deps, server);
        else deps.grants.close(server);
      }
    },
    setDefaultServer: ({ serverId }) =>
      servers.edit(() => ({ defaultServerId: serverId && servers.get(serverId).id })),
    acceptMachine: ({ serverId }) =>
      servers.editServer(serverId, (server) => ({
        machineId: deps.hosts.newMachineId(server) ?? server.machineId,
      })),
    async previewImport({ source, file: given }) {
      const file = given ?? join(account.home, '.ssh', 'config');
      const { candidates, notes } = await (source === 'list' ? readList(file) : readConfig(file, account));
      shown = { id: shown.id + 1, candidates };
      return { id: shown.id, file, notes, rows: sortOut(candidates, servers.all).map(({ row }) => row) };
    },
    async importServers({ preview, names }) {
      if (preview !== shown.id) throw new Error('That preview is out of date. Choose the file again.');
      let serverIds: string[] = [];
      await servers.edit((now) => {
        const added = chosenOf(sortOut(shown.candidates, now.servers), names);
        serverIds = added.map(({ id }) => id);
        return { servers: [...now.servers, ...added] };
      });
      return { serverIds };
    },
    async exportServers({ file }) {
      await writeFile(file, listText(servers.remote), { mode: 0o600 });
      return { count: servers.remote.length };
    },
    answerProposal: ({ job, accepted, note }) =>
      accepted ? proposals.approve(job) : proposals.deny(job, note),
  } satisfies Partial<Handlers>;
}
