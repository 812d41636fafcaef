/** What the log is told of the engine's events: an allow-list that holds no command, path, output or message. */
import { isToolName } from '../contract/tools.ts';
import type { CallView, ServerView } from '../contract/views.ts';
import type { OwnerEvent } from '../contract/window.ts';
import type { Log } from './log.ts';

export function logEngine(log: Log): (event: OwnerEvent) => void {
  let servers = new Map<string, ServerView>();
  let clients = new Map<number, string>();

  function logCall({ job, tool, serverId, status, refusal, exitCode, startedAt, endedAt }: CallView): void {
    if (endedAt === null) return;
    log('call ended', {
      job,
      // An assistant can ask for a tool by any name.
      tool: isToolName(tool) ? tool : 'other',
      server: servers.get(serverId ?? '')?.name,
      status,
      refusal,
      exit: exitCode,
      ms: endedAt - startedAt,
    });
  }

  function logServer({ id, name: server, letIn, level, connection }: ServerView): void {
    const before = servers.get(id);
    if (letIn !== (before?.letIn ?? false)) log(letIn ? 'switch on' : 'switch off', { server, level });
    if (connection.state !== (before?.connection.state ?? 'idle')) {
      log(`connection ${connection.state}`, { server, code: 'code' in connection ? connection.code : null });
    }
  }

  return (event) => {
    if (event.event === 'call') logCall(event.call);
    if (event.event !== 'state') return;
    event.state.servers.forEach(logServer);
    servers = new Map(event.state.servers.map((server) => [server.id, server]));
    const now = new Map(event.state.clients.map(({ id, name }) => [id, name]));
    for (const [id, name] of now) if (!clients.has(id)) log('assistant connected', { name });
    for (const [id, name] of clients) if (!now.has(id)) log('assistant left', { name });
    clients = now;
  };
}
