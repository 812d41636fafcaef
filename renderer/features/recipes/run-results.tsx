import { useState } from 'react';
import type { RecipeRun } from '../../../main/contract/recipes.ts';
import type { CallView } from '../../../main/contract/views.ts';
import { useAction } from '../../state/use-action.ts';
import { Button, Spinner } from '../../ui/button.tsx';
import { count } from '../../ui/format.ts';
import { Badge, Part } from '../../ui/layout.tsx';
import { Link } from '../../ui/link.tsx';
import { LongText } from '../../ui/long-text.tsx';
import { Failure, Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { StopButton } from '../activity/call-output.tsx';
import { useCall } from '../activity/use-call.ts';

function UnderWay({ call, step }: { call: CallView; step: CallView | undefined }) {
  const stop = useAction();
  return (
    <li className="stack">
      <div className="row">
        <Spinner />
        <span className="two-lines">
          <strong>{call.serverName}</strong>
          <small>{step ? <Revealed text={step.summary} /> : 'Working…'}</small>
        </span>
        <StopButton job={call.job} action={stop} />
      </div>
      <Outcome report={stop.report} />
    </li>
  );
}

export function RunsUnderWay({ calls, running }: { calls: CallView[]; running: CallView[] }) {
  return (
    <Part title="Running" about="You can leave this page. The results wait here.">
      {calls.length > 0 && (
        <ul className="box">
          {calls.map((call) => (
            <UnderWay key={call.job} call={call} step={running.find(({ parent }) => parent === call.job)} />
          ))}
        </ul>
      )}
    </Part>
  );
}

function Report({ job }: { job: string }) {
  const { value, error } = useCall(job);
  if (error !== null) return <Failure message={error} />;
  return value && <LongText label="Steps and their output" kind="text" text={value.note} />;
}

function Result({ run: { serverName, job, ok, message }, alone }: { run: RecipeRun; alone: boolean }) {
  const [open, setOpen] = useState(alone);
  return (
    <li className="stack">
      <div className="row">
        <div className="grow">
          <strong>{serverName}</strong> <Badge tint={ok ? 'good' : 'bad'}>{ok ? 'Done' : 'Not done'}</Badge>
          <p className="hint">
            <Revealed text={message} />
          </p>
        </div>
        <Button look="quiet" aria-expanded={open} onPress={() => setOpen(!open)}>
          {open ? 'Hide' : 'Show'} output
        </Button>
      </div>
      {open && <Report job={job} />}
    </li>
  );
}

function ReceiptLink({ job }: { job: string }) {
  const task = useCall(job).value?.call.task;
  return task && <Link to={{ page: 'tasks', task }}>See the receipt, or roll it back</Link>;
}

export function RunResults({ runs }: { runs: RecipeRun[] }) {
  const done = runs.filter(({ ok }) => ok);
  const sample = done[0] ?? runs[0];
  return (
    <Part
      title="Results"
      about={
        <span role="status">
          Done on {done.length} of {count(runs.length, 'server')}.{' '}
          {sample && <ReceiptLink job={sample.job} />}
        </span>
      }
    >
      <ul className="box" aria-label="Results">
        {[...runs.filter(({ ok }) => !ok), ...done].map((run) => (
          <Result key={run.job} run={run} alone={runs.length === 1} />
        ))}
      </ul>
    </Part>
  );
}
