import { Check, Minus, X } from 'lucide-react';
import { loginStep, type LoginStep, type TestReport } from '../../../main/contract/fleet.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { showServer } from '../../state/place.ts';
import { Button } from '../../ui/button.tsx';
import { Facts } from '../../ui/layout.tsx';
import { Notice, Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';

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
  'not tried': { Icon: Minus, tint: 'neutral' },
};

function markOf(step: LoginStep, { failed, found }: TestReport): keyof typeof marks {
  if (step === failed) return 'failed';
  if (failed === null) return step === 'files' && found?.posix === false ? 'not tried' : 'passed';
  return loginStep.options.indexOf(step) < loginStep.options.indexOf(failed) ? 'passed' : 'not tried';
}

function Steps({ report }: { report: TestReport }) {
  return (
    <ol className="test-steps" aria-label="Steps of the test">
      {loginStep.options.map((step) => {
        const mark = markOf(step, report);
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

const reported = (text: string) => (text ? <Revealed text={text} /> : null);

export function TestResult({ report, servers }: { report: TestReport; servers: ServerView[] }) {
  const { ok, failed, failedAt, found, message } = report;
  const hop = servers.find(({ id }) => id === failedAt);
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
      {(ok || failed !== null) && <Steps report={report} />}
      {hop ? (
        <Notice tone="bad" action={<Button onPress={() => showServer(hop.id)}>Go there</Button>}>
          <strong>It failed at the jump host {hop.name}.</strong> <Revealed text={message} />
        </Notice>
      ) : (
        <Outcome report={report} />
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
