import { Check, Minus, X } from 'lucide-react';
import { loginStep, type LoginStep, type TestReport } from '../../../main/contract/servers.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { showServer, type ServerProps } from '../../state/navigation.ts';
import { Button } from '../../ui/button.tsx';
import { Facts } from '../../ui/layout.tsx';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

const stepNames: Record<LoginStep, string> = {
  name: 'Name',
  port: 'Port',
  'host key': 'Host key',
  login: 'Login',
  shell: 'Shell',
  files: 'Files',
};

const marks = {
  passed: { Icon: Check, tint: 'good' },
  failed: { Icon: X, tint: 'bad' },
  'not offered': { Icon: Minus, tint: 'neutral' },
  'not tried': { Icon: Minus, tint: 'neutral' },
};

function markOf(step: LoginStep, { failed, found }: TestReport, dialled: boolean): keyof typeof marks {
  if (step === failed) return 'failed';
  if (!dialled) return 'not tried';
  if (found?.sftpOnly && step === 'shell') return 'not offered';
  if (failed === null)
    return step === 'files' && found?.posix === false && !found.sftpOnly ? 'not tried' : 'passed';
  return loginStep.options.indexOf(step) < loginStep.options.indexOf(failed) ? 'passed' : 'not tried';
}

function Steps({ report, dialled }: { report: TestReport; dialled: boolean }) {
  return (
    <ol className="test-steps" aria-label="Steps of the test">
      {loginStep.options.map((step) => {
        const mark = markOf(step, report, dialled);
        const { Icon, tint } = marks[mark];
        return (
          <li key={step} className={tint}>
            <Icon role="img" aria-label={`${stepNames[step]}: ${mark}`} />
            {stepNames[step]}
          </li>
        );
      })}
    </ol>
  );
}

const reported = (text: string) => (text ? <SafeText text={text} /> : null);

/** A missing password or key fails the login before anything is dialled, so no earlier step has passed. */
const wasDialled = ({ connection }: ServerView) =>
  connection.state !== 'failed' || connection.code !== 'credentials_missing';

export function TestResult({ report, state, server }: ServerProps & { report: TestReport }) {
  const { ok, failed, failedAt, found, message } = report;
  const hop = state.servers.find(({ id }) => id === failedAt);
  if (hop?.hostKeyQuestion) {
    return (
      <Notice tone="warning">
        <strong>The key of the jump host {hop.name} needs a check.</strong> The test goes on once you trust
        it.
      </Notice>
    );
  }
  return (
    <>
      {(ok || failed !== null) && (
        <Steps report={report} dialled={ok || (wasDialled(server) && wasDialled(hop ?? server))} />
      )}
      {hop ? (
        <Notice tone="bad" action={<Button onPress={() => showServer(hop.id)}>Go there</Button>}>
          <strong>It failed at the jump host {hop.name}.</strong> <SafeText text={message} />
        </Notice>
      ) : (
        <ReportNotice report={report} />
      )}
      {found && (
        <Facts
          facts={{
            System: message.includes(found.system) ? null : reported(found.system),
            'Host name': reported(found.hostName),
            'Machine id': found.machineId ? <code>{reported(found.machineId)}</code> : null,
          }}
        />
      )}
    </>
  );
}
