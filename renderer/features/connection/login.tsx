import { Cable, Pencil } from 'lucide-react';
import { describeSystemSsh } from '../../../main/contract/servers.ts';
import type { ConnectionState, ServerView } from '../../../main/contract/views.ts';
import { testConnection, useConnectionTest } from '../../state/connection-test.ts';
import { jumpHostsOf } from '../../state/jump-hosts.ts';
import { navigate, type ServerProps } from '../../state/navigation.ts';
import { Button } from '../../ui/button.tsx';
import { Badge, Dot, Facts, type Tint } from '../../ui/layout.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { TestResult } from './test-result.tsx';

const states: Record<ConnectionState['state'], [Tint, string]> = {
  idle: ['neutral', 'Not connected'],
  connecting: ['accent', 'Connecting…'],
  connected: ['good', 'Connected'],
  failed: ['bad', 'Could not connect'],
};

function statusOf({ connection: { state }, hostKeyQuestion }: ServerView, tested: boolean): [Tint, string] {
  if (hostKeyQuestion) return ['warning', 'Its key needs a check'];
  return state === 'idle' && tested ? ['good', 'The test succeeded'] : states[state];
}

function describeLogin({ login, keyFile, held }: ServerView, hasKeychain: boolean): string {
  const describeStorage = (secret: string) =>
    hasKeychain ? `Logs in with the stored ${secret}` : `Remembers the ${secret} until Gatehouse quits`;
  switch (login) {
    case 'password':
      return held.password ? describeStorage('password') : 'No password is stored';
    case 'key':
      return keyFile ? `Logs in with the key ${keyFile}` : 'No key file is chosen';
    case 'pasted_key':
      return held.pastedKey ? describeStorage('key') : 'No key is stored';
    case 'agent':
      return `Logs in with the SSH agent${keyFile && `, ${keyFile} first`}`;
  }
}

function ServerDetails({ state, server }: ServerProps) {
  const { description, tags, proxyCommand, oldAlgorithms, systemSsh, sshClient } = server;
  const chosenClient = sshClient === 'system' ? "This computer's own ssh" : null;
  const hops = jumpHostsOf(server, state.servers).map(({ name }) => name);
  const facts = {
    Account: server.sftpOnly ? 'Files only (SFTP). The server runs no commands for it.' : null,
    Description: description ? <SafeText text={description} /> : null,
    Tags:
      tags.length > 0 ? (
        <span className="row wrap">
          {tags.map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
        </span>
      ) : null,
    Through: hops.toReversed().join(', then ') || null,
    'Proxy command': proxyCommand ? (
      <code>
        <SafeText text={proxyCommand} />
      </code>
    ) : null,
    'SSH client': systemSsh ? `This computer's ${describeSystemSsh(systemSsh)}` : chosenClient,
    Algorithms: oldAlgorithms ? 'Old ones are allowed' : null,
  };
  return Object.values(facts).some((fact) => fact !== null) && <Facts facts={facts} />;
}

/** The last test, for as long as the connection does not contradict it. */
function LastTestResult({ state, server }: ServerProps) {
  const { id, connection } = server;
  const test = useConnectionTest(id);
  if (test === 'testing') return null;
  if (connection.state === 'failed' && test?.ok !== false) return <Failure message={connection.message} />;
  // A test can fail at its last step over a connection that works.
  const outdated = test?.ok === false && test.found === null && connection.state === 'connected';
  return test && !outdated && <TestResult report={test} state={state} server={server} />;
}

function LoginRefusedHint({ server: { id, user, login, connection } }: { server: ServerView }) {
  // A credential that is missing has a next step of its own.
  if (connection.state !== 'failed' || connection.code === 'credentials_missing') return null;
  return (
    <Notice
      tone="info"
      action={<Button onPress={() => navigate({ page: 'form', serverId: id })}>Correct the login</Button>}
    >
      <strong>Next:</strong> check that {user} is the right user, and{' '}
      {login === 'password'
        ? 'type the password again. If you have forgotten it, ask your hosting provider how to reset it.'
        : 'that this is the key that the server was given for that user.'}
    </Notice>
  );
}

export function Login({ state, server }: ServerProps) {
  const test = useConnectionTest(server.id);
  const [tint, label] = statusOf(server, test !== 'testing' && test?.ok === true);
  return (
    <section className="box">
      <div className="stack">
        <div className="row wrap">
          <Dot tint={tint} />
          <span className="two-lines">
            <strong>{label}</strong>
            <small>{describeLogin(server, state.keychainProblem === null)}</small>
          </span>
          <Button icon={Cable} isPending={test === 'testing'} onPress={() => void testConnection(server.id)}>
            Test connection
          </Button>
          <Button icon={Pencil} onPress={() => navigate({ page: 'form', serverId: server.id })}>
            Edit
          </Button>
        </div>
        {!server.hostKeyQuestion && <LastTestResult state={state} server={server} />}
        {test !== 'testing' && test?.failed === 'login' && test.failedAt === null && (
          <LoginRefusedHint server={server} />
        )}
      </div>
      <ServerDetails state={state} server={server} />
    </section>
  );
}
