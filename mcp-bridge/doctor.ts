/** Follows the chain from this program to the servers. It makes no call, so nothing runs or enters the history. */
import type { Checkup } from '../main/contract/link.ts';
import { messageOf, Refusal, type RefusalCode } from '../main/contract/refusal.ts';
import { oneLine } from '../main/contract/result.ts';
import manifest from '../package.json' with { type: 'json' };
import { AppClient, AppUnreachable } from './app-client.ts';
import { dataFolders } from './data-folder.ts';
import { tokenProblem } from './http/token.ts';

const NAME = 'gatehouse-mcp doctor';

type Finding = { link: string; text: string } & ({ state: 'ok' } | { state: 'note' | 'BROKEN'; fix: string });

const ok = (link: string, text: string): Finding => ({ link, state: 'ok', text });
const note = (link: string, text: string, fix: string): Finding => ({ link, state: 'note', text, fix });
const broken = (link: string, text: string, fix: string): Finding => ({ link, state: 'BROKEN', text, fix });

type Advice = Partial<Record<RefusalCode, [text: string, fix: string]>>;

const APP_ADVICE: Advice = {
  app_no_answer: ['it runs but does not answer', 'Quit Gatehouse and open it again.'],
  app_outdated: ['it is older than this bridge', 'Update Gatehouse and open it again.'],
  bridge_outdated: [
    'it is newer than this bridge',
    'Use "Connect an assistant" in the window, then restart the assistant.',
  ],
};

const SERVER_ADVICE: Advice = {
  host_key_unknown: ['its host key is not trusted yet', 'Check the fingerprint and press "Trust this key".'],
  host_key_changed: ['its host key has changed', 'Find out why before you trust the new one in the window.'],
  credentials_missing: ['its address or credential is missing', 'Fill in its Connection tab.'],
};

function appFailure(error: unknown): Finding {
  const advice = error instanceof Refusal ? APP_ADVICE[error.code] : undefined;
  if (advice) return broken('app', ...advice);
  if (!(error instanceof AppUnreachable))
    return broken('app', `it failed: ${oneLine(messageOf(error))}`, 'Update Gatehouse and open it again.');
  return broken(
    'app',
    `not reached in ${error.where}`,
    'Open Gatehouse as this user. If it uses another data folder, set GATEHOUSE_HOME to that folder.',
  );
}

function serverFindings({ letIn }: Checkup): Finding[] {
  if (letIn.length === 0)
    return [broken('access', 'no server is let in', 'Select a server and turn on "Let the assistant in".')];
  const failing = letIn.flatMap(({ name, trouble }) => {
    if (trouble === null) return [];
    const [text, fix] = SERVER_ADVICE[trouble] ?? [
      'the last connection failed',
      'Press "Test connection" on its Connection tab, which gives the reason.',
    ];
    return broken('server', `${oneLine(name)}: ${text}`, fix);
  });
  const names = oneLine(letIn.map(({ name }) => name).join(', '));
  return [ok('access', `let in: ${names} (no connection was tried)`), ...failing];
}

function findingsIn(checkup: Checkup): Finding[] {
  const clients = [...new Set(checkup.clients.filter((name) => name !== NAME))];
  return [
    clients.length > 0
      ? ok('assistant', `connected: ${oneLine(clients.join(', '))}`)
      : note(
          'assistant',
          'none is connected',
          'If one is running, use "Connect an assistant" in the window, then restart it.',
        ),
    checkup.keychainWorks
      ? ok('keychain', 'no trouble is known')
      : note('keychain', 'secrets are kept only until the app quits', 'The window says why.'),
    ...(checkup.problems > 0 ? [note('data', 'the app reports trouble', 'The window says what.')] : []),
    ...(checkup.windowOpen
      ? [ok('window', 'open'), ...serverFindings(checkup)]
      : [broken('window', 'closed', 'Open the window, and turn on "Let the assistant in".')]),
  ];
}

async function appFindings(): Promise<Finding[]> {
  const app = new AppClient({
    dataFolders: dataFolders(),
    folder: process.cwd(),
    client: () => ({ name: NAME, version: manifest.version }),
    bounds: () => Promise.reject(new Refusal('local_path_forbidden', 'The doctor touches no file.')),
  });
  try {
    const { dataFolder, checkup } = await app.checkup();
    return [
      ok('app', `answers for ${oneLine(dataFolder)}`),
      app.config.confirmationFlag
        ? ok('flag', 'on: Claude Code asks before each change, so "claude -p" cannot make one')
        : ok('flag', 'off: changes are approved in the window'),
      ...findingsIn(checkup),
    ];
  } catch (error) {
    return [appFailure(error)];
  } finally {
    app.close();
  }
}

/** Prints each link, and gives the exit code. */
export async function doctor(): Promise<number> {
  const fault = tokenProblem();
  const findings = [
    ok('bridge', `${manifest.version}, on Node ${process.versions.node}`),
    ...(await appFindings()),
    ...(fault ? [note('http', fault.text, fault.fix)] : []),
  ];
  const lines = findings.flatMap((finding) => [
    `${finding.state.padEnd(8)}${finding.link.padEnd(11)}${finding.text}`,
    ...(finding.state === 'ok' ? [] : [' '.repeat(19) + finding.fix]),
  ]);
  const first = findings.find(({ state }) => state === 'BROKEN');
  process.stdout.write(
    `${lines.join('\n')}\n\n${first ? `The chain breaks at: ${first.link}.` : 'No link is broken.'}\n`,
  );
  return first ? 1 : 0;
}
