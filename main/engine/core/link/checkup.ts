import type { Checkup } from '../../../contract/link.ts';
import type { AppState, ServerView } from '../../../contract/views.ts';

function troubleOf({ connection, hostKeyQuestion }: ServerView): Checkup['letIn'][number]['trouble'] {
  if (hostKeyQuestion) return hostKeyQuestion.pinned.length > 0 ? 'host_key_changed' : 'host_key_unknown';
  return connection.state === 'failed' ? connection.code : null;
}

/** An assistant can run the doctor too, so this holds no more of the owner's data than its tools would give it. */
export function checkupOf(state: AppState, windowOpen: boolean): Checkup {
  return {
    windowOpen,
    keychainWorks: state.keychainProblem === null,
    problems: state.problems.length,
    letIn: state.servers
      .filter(({ letIn }) => letIn)
      .map((server) => ({ name: server.name, trouble: troubleOf(server) })),
    clients: state.clients.map(({ name }) => name),
  };
}
