import type { Server } from '../../../contract/settings.ts';
import type { AppState, ServerView } from '../../../contract/views.ts';
import { workUnderWay } from '../jobs/requests.ts';
import type { Parts } from '../../core/window/handlers.ts';

function serverView({ grants, hosts, secrets }: Parts, server: Server): ServerView {
  const grant = grants.of(server);
  const holds = (slot: Parameters<typeof secrets.get>[1]) => secrets.get(server, slot) !== undefined;
  return {
    ...server,
    letIn: grant !== undefined,
    letInUntil: grant?.until ?? null,
    timeRanOutAt: grants.timeRanOutAt(server),
    connection: hosts.state(server.id),
    hostKeyQuestion: hosts.question(server.id),
    newMachineId: hosts.newMachineId(server),
    held: {
      pastedKey: holds('key'),
      password: holds('password'),
      passphrase: holds('passphrase'),
      sudoPassword: holds('sudo'),
      named: server.secretNames.filter((name) => holds(`named/${name}`)),
    },
  };
}

export function stateOf(
  parts: Parts,
  rest: Pick<AppState, 'clients' | 'connectCommand' | 'switchedOff'>,
): AppState {
  return {
    servers: parts.servers.all.map((server) => serverView(parts, server)),
    approvals: parts.approvals.views,
    proposals: parts.proposals.views,
    defaultServerId: parts.servers.defaultId,
    prompts: parts.prompts.views,
    running: workUnderWay(parts).map((job) => job.view),
    leftovers: parts.leftovers.views,
    terminals: parts.terminals.all.map((terminal) => terminal.view),
    localFolders: parts.servers.localFolders,
    preferences: parts.servers.preferences,
    keychainProblem: parts.secrets.problem,
    problems: [
      parts.servers.problem,
      parts.servers.unsaved,
      ...parts.storeProblems,
      parts.jobs.problem,
    ].filter((problem) => problem !== null),
    ...rest,
  };
}
