import { isThisComputer } from '../../../main/contract/settings.ts';
import { useConnectionTest } from '../../state/connection-test.ts';
import { jumpHostsOf } from '../../state/jump-hosts.ts';
import type { ServerProps } from '../../state/navigation.ts';
import { useRequest } from '../../state/queries.ts';
import { nameInSentence } from '../../ui/format.ts';
import { Notice } from '../../ui/notice.tsx';
import { isOwnerCall } from '../activity/call-status.ts';

function missingDetail({ address, user, login, keyFile, held }: ServerProps['server']): string | null {
  if (!address) return 'address';
  if (!user) return 'user';
  if (login === 'key') return keyFile ? null : 'key file';
  if (login === 'pasted_key') return held.pastedKey ? null : 'key';
  return login === 'agent' || held.password ? null : 'password';
}

function firstUseStep({ state, server }: ServerProps, reached: boolean): string {
  if (server.hostKeyQuestion) return "check the server's key, on the right.";
  const hop = jumpHostsOf(server, state.servers).find(({ hostKeyQuestion }) => hostKeyQuestion);
  if (hop) return `check the key of ${hop.name}, on the right.`;
  if (server.connection.state === 'failed') return 'put right what is reported below, then test again.';
  if (!reached) return 'test the connection.';
  if (!server.letIn) return 'turn on the switch below.';
  if (state.clients.length === 0) return 'set up an assistant, under Assistants below, and start it.';
  return `ask the assistant for something, such as “What is using the disk space on ${nameInSentence(server)}?”`;
}

/** Names what the login lacks, and names the next step until an assistant has worked on this server. */
export function NextStep({ state, server }: ServerProps) {
  const serverId = server.id;
  const test = useConnectionTest(serverId);
  const { data: calls } = useRequest('listCalls', { serverId, before: null, limit: 50 });
  const local = isThisComputer(server);
  const missing = local ? null : missingDetail(server);
  if (missing !== null) {
    return (
      <Notice tone="warning">
        <strong>The {missing} is missing.</strong> Choose Edit and enter it.
      </Notice>
    );
  }
  const used = calls?.some(
    (call) => call.serverId === serverId && call.status !== 'refused' && !isOwnerCall(call),
  );
  // A refused login has its next step beside the test's result.
  const wasRefused = test !== 'testing' && test?.failed === 'login' && test.failedAt === null;
  if (used !== false || wasRefused) return null;
  // The machine id is known only from a login.
  const reached =
    local || server.letIn || server.machineId !== '' || (test !== 'testing' && test?.ok === true);
  return (
    <Notice tone="info">
      <strong>Next:</strong> {firstUseStep({ state, server }, reached)}
    </Notice>
  );
}
