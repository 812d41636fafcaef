import { ChevronDown, ChevronUp, DoorClosed, DoorOpen, OctagonX } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { AppState, CallView, ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { showServer } from '../../state/place.ts';
import { useAction, type Action } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { count } from '../../ui/format.ts';
import { Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { TimeLeft, TimeSince } from '../../ui/time.tsx';
import { isTerminalRecord, runningSince } from '../activity/call-words.ts';
import { TerminalChips } from '../terminal/terminal-chips.tsx';

async function stopEverything() {
  const { ok, message } = await change('stopEverything', {});
  return { ok, message: `Every switch is off. ${message}` };
}

function Leftover({ call }: { call: CallView }) {
  const { serverId } = call;
  return (
    <li className="row">
      <strong>Still running on {call.serverName}</strong>
      <code className="one-line">
        <Revealed text={call.summary} />
      </code>
      <TimeSince since={runningSince(call)} />
      {serverId !== null && (
        <Button look="quiet" onPress={() => showServer(serverId, 'activity')}>
          Show
        </Button>
      )}
    </li>
  );
}

const MOST_CHIPS = 3;

function OpenServers({ open }: { open: ServerView[] }) {
  const [all, setAll] = useState(false);
  const many = open.length > MOST_CHIPS;
  return (
    <>
      {many && (
        <Button icon={all ? ChevronUp : ChevronDown} aria-expanded={all} onPress={() => setAll(!all)}>
          {count(open.length, 'server')}
        </Button>
      )}
      {(all || !many) &&
        open.map(({ id, name, letInUntil }) => (
          <span key={id} className="chip">
            <strong>{name}</strong>{' '}
            {letInUntil === null ? (
              'no time limit'
            ) : (
              <span>
                <TimeLeft until={letInUntil} /> left
              </span>
            )}
          </span>
        ))}
    </>
  );
}

/** Always in view: who is let in, what runs, and the way to end it all. */
export function Strip({ state }: { state: AppState }) {
  const stop = useAction();
  const open = state.servers.filter(({ letIn }) => letIn);
  const running = state.running.filter((call) => call.status === 'running' && !isTerminalRecord(call));
  const leftovers = running.filter((call) => !open.some(({ id }) => id === call.serverId));
  const assistants = [...new Set(state.clients.map(({ name }) => name))];

  return (
    <section className={`strip ${open.length > 0 ? 'open' : ''}`} aria-label="Access">
      <div className="strip-line">
        {open.length > 0 ? <DoorOpen /> : <DoorClosed />}
        <div className="strip-words">
          {open.length === 0 ? (
            <span>No assistant is let in{state.switchedOff && ` since ${state.switchedOff}`}</span>
          ) : (
            <strong className="one-line">
              <Revealed text={assistants.join(', ') || 'The assistant'} /> may work on
            </strong>
          )}
          <OpenServers open={open} />
          <TerminalChips state={state} />
        </div>
        {running.length > 0 && <span className="hint">{count(running.length, 'job')} running</span>}
        <Button
          look={open.length + running.length > 0 ? 'danger' : 'plain'}
          icon={OctagonX}
          isPending={stop.pending}
          onPress={() => stop.runAndReport(stopEverything)}
        >
          Stop everything
        </Button>
      </div>
      {leftovers.length > 0 && (
        <ul className="leftovers">
          {leftovers.map((call) => (
            <Leftover key={call.job} call={call} />
          ))}
        </ul>
      )}
      {stop.report && <StopReport open={open.length > 0} stop={stop} />}
    </section>
  );
}

/** "Everything has ended" stops being true once a switch is on again. A failure stays until it is dismissed. */
function StopReport({ open, stop: { report, dismiss } }: { open: boolean; stop: Action }) {
  const outdated = open && report?.ok === true;
  useEffect(() => {
    if (outdated) dismiss();
  }, [outdated, dismiss]);
  return <Outcome report={report} onDismiss={dismiss} />;
}
