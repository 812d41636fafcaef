import { useState } from 'react';
import { outcomeOf } from '../../../main/contract/call-words.ts';
import type { RecipeRun } from '../../../main/contract/recipes.ts';
import type { CallView } from '../../../main/contract/views.ts';
import { counted } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import { PAGE_SIZE } from '../../state/paged-list.ts';
import { useEngineQuery } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Button, Spinner } from '../../ui/button.tsx';
import { Badge, PageSection, type Tint } from '../../ui/layout.tsx';
import { Link } from '../../ui/link.tsx';
import { Failure, Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { CallEntry } from '../activity/call-entry.tsx';
import { StopButton } from '../activity/call-output.tsx';
import { useCall } from '../activity/use-call.ts';

function RunningRun({ call, step }: { call: CallView; step: CallView | undefined }) {
  const stop = useAction();
  return (
    <li className="stack">
      <div className="row">
        <Spinner />
        <span className="two-lines">
          <strong>{call.serverName}</strong>
          <small>{step ? <SafeText text={step.summary} /> : 'Working…'}</small>
        </span>
        <StopButton job={call.job} action={stop} />
      </div>
      <ReportNotice report={stop.report} />
    </li>
  );
}

export function RunningRuns({ calls, running }: { calls: CallView[]; running: CallView[] }) {
  return (
    <PageSection title="Running" about="You can leave this page. The results wait here.">
      {calls.length > 0 && (
        <ul className="box">
          {calls.map((call) => (
            <RunningRun key={call.job} call={call} step={running.find(({ parent }) => parent === call.job)} />
          ))}
        </ul>
      )}
    </PageSection>
  );
}

/** A run's steps are the calls after it that name it as their parent. */
async function readSteps(job: string): Promise<CallView[]> {
  const { serverId } = (await ask('readCall', { job })).call;
  const later: CallView[] = [];
  while (serverId !== null && !later.some((call) => call.job === job)) {
    const page = await ask('listCalls', { serverId, before: later.at(-1)?.job ?? null, limit: PAGE_SIZE });
    later.push(...page);
    if (page.length < PAGE_SIZE) break;
  }
  return later.filter(({ parent }) => parent === job).reverse();
}

const MAX_OPEN_STEPS = 6;

function Steps({ job, ok }: { job: string; ok: boolean }) {
  const { data: steps, error } = useEngineQuery(['steps', job], () => readSteps(job));
  if (error !== null) return <Failure message={error} />;
  if (steps?.length === 0) return <p className="hint">No step was started.</p>;
  return (
    <ol>
      {steps?.map((call, index) => (
        <li key={call.job}>
          <CallEntry
            call={call}
            context={`Step ${index + 1}`}
            // An inspection is run for its output, and after a failure the last step holds the cause.
            open={
              ok ? call.verdict === 'inspect' && steps.length <= MAX_OPEN_STEPS : index === steps.length - 1
            }
          />
        </li>
      ))}
    </ol>
  );
}

/** A run that was cut off may well have done its work, so it is not called a failure. */
function FailureBadge({ job }: { job: string }) {
  const call = useCall(job).data?.call;
  if (!call) return null;
  const [tint, words]: [Tint, string] = call.status === 'done' ? ['bad', 'Failed'] : outcomeOf(call);
  return <Badge tint={tint}>{words}</Badge>;
}

function Result({ run, alone }: { run: RecipeRun; alone: boolean }) {
  const { serverName, job, ok, message } = run;
  const [open, setOpen] = useState(alone);
  return (
    <li className="stack">
      <div className="row">
        <div className="grow">
          <strong>{serverName}</strong>{' '}
          {ok ? (
            <Badge tint="good">Done</Badge>
          ) : job ? (
            <FailureBadge job={job} />
          ) : (
            <Badge>Not touched</Badge>
          )}
          <p className="hint">
            <SafeText text={message} />
          </p>
        </div>
        {job && (
          <Button variant="quiet" aria-expanded={open} onPress={() => setOpen(!open)}>
            {open ? 'Hide' : 'Show'} steps
          </Button>
        )}
      </div>
      {open && job && <Steps job={job} ok={ok} />}
    </li>
  );
}

function ReceiptLink({ job }: { job: string }) {
  const task = useCall(job).data?.call.task;
  return task && <Link to={{ page: 'tasks', task }}>See the receipt, or roll it back</Link>;
}

export function RunResults({ runs, criteria }: { runs: RecipeRun[]; criteria?: string }) {
  const done = runs.filter(({ ok }) => ok);
  const untouched = runs.filter(({ job }) => job === null).length;
  const sample = done[0] ?? runs[0];
  return (
    <PageSection
      title="Results"
      about={
        <span role="status">
          Done on {done.length} of {counted(runs.length, 'server')}.{' '}
          {untouched > 0 && `${counted(untouched, 'server')} not touched. `}
          {sample?.job && <ReceiptLink job={sample.job} />}
        </span>
      }
    >
      {criteria && done.length > 0 && (
        <Notice tone="info">
          <strong>How to tell that it worked:</strong> <SafeText text={criteria} />
        </Notice>
      )}
      <ul className="box" aria-label="Results">
        {[...runs.filter(({ ok }) => !ok), ...done].map((run) => (
          <Result key={run.serverName} run={run} alone={runs.length === 1} />
        ))}
      </ul>
    </PageSection>
  );
}
