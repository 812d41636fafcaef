import type { Server } from '../../../contract/settings.ts';
import type { ServerView } from '../../../contract/views.ts';
import type { ServerDeps } from './deps.ts';

export function serverView({ grants, hosts, secrets }: ServerDeps, server: Server): ServerView {
  const grant = grants.of(server);
  const holds = (slot: Parameters<typeof secrets.get>[1]) => secrets.get(server, slot) !== undefined;
  return {
    ...server,
    letIn: grant !== undefined,
    letInUntil: grant?.until ?? null,
    timeRanOutAt: grants.timeRanOutAt(server),
    connection: hosts.state(server.id),
    hostKeyQuestion: hosts.question(server.id),
    systemSsh: hosts.systemSsh(server),
    sftpOnly: hosts.isSftpOnly(server),
    newMachineId: hosts.newMachineId(server),
    held: {
      pastedKey: holds('key'),
      password: holds('password'),
      passphrase: holds('passphrase'),
      sudoPassword: holds('sudo'),
      rootPassword: holds('root'),
      named: server.secretNames.filter((name) => holds(`named/${name}`)),
      databases: server.databases.map(({ id }) => id).filter((id) => holds(`database/${id}`)),
    },
  };
}
