import { Cable, Pencil } from 'lucide-react';
import type { ConnectionState, ServerView } from '../../../main/contract/views.ts';
import { useCell } from '../../state/cell.ts';
import { connectionTest, testConnection } from '../../state/connection-test.ts';
import { place } from '../../state/place.ts';
import { Button } from '../../ui/button.tsx';
import { Dot, type Tint } from '../../ui/layout.tsx';
import { Outcome } from '../../ui/notice.tsx';

const states: Record<ConnectionState['state'], [Tint, string]> = {
  idle: ['neutral', 'Not connected'],
  connecting: ['accent', 'Connecting…'],
  connected: ['good', 'Connected'],
  failed: ['bad', 'Could not connect'],
};

function standingOf({ connection: { state }, hostKeyQuestion }: ServerView, tested: boolean): [Tint, string] {
  if (hostKeyQuestion) return ['warning', 'Its key needs a check'];
  return state === 'idle' && tested ? ['good', 'The test succeeded'] : states[state];
}

function howItLogsIn({ login, keyFile, held }: ServerView): string {
  if (login === 'key') return keyFile ? `Logs in with the key ${keyFile}` : 'No key file is chosen';
  return held.password ? 'Logs in with the stored password' : 'No password is stored';
}

export function Login({ server }: { server: ServerView }) {
  const test = useCell(connectionTest(server.id));
  const { connection, hostKeyQuestion } = server;
  const [tint, words] = standingOf(server, test !== 'testing' && test?.ok === true);
  const failure = connection.state === 'failed' ? { ok: false, message: connection.message } : null;
  const outdated = test !== 'testing' && test?.ok === false && connection.state === 'connected';
  return (
    <section className="box">
      <div className="stack">
        <div className="row wrap">
          <Dot tint={tint} />
          <span className="two-lines">
            <strong>{words}</strong>
            <small>{howItLogsIn(server)}</small>
          </span>
          <Button icon={Cable} isPending={test === 'testing'} onPress={() => void testConnection(server.id)}>
            Test connection
          </Button>
          <Button icon={Pencil} onPress={() => place.set({ page: 'form', serverId: server.id })}>
            Edit
          </Button>
        </div>
        {test !== 'testing' && !hostKeyQuestion && !outdated && <Outcome report={failure ?? test} />}
      </div>
    </section>
  );
}
