import { MessageSquare } from 'lucide-react';
import { useCallback, useMemo, useState } from 'react';
import type { TaskNote, TaskStatus, TimelineEntry } from '../../../main/contract/tasks.ts';
import { ask } from '../../state/engine.ts';
import { PAGE_SIZE } from '../../state/paged-list.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Button } from '../../ui/button.tsx';
import { formatMoment } from '../../ui/format.ts';
import { Part } from '../../ui/layout.tsx';
import { Failure } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { CallEntry } from '../activity/call-entry.tsx';
import { statusWatch } from '../activity/call-words.ts';
import { changeStates } from '../files/change-states.ts';
import { rowsOf } from './timeline-rows.ts';

const deeds: Record<TaskStatus, string> = {
  active: 'took up the task',
  paused: 'paused the task',
  success: 'ended the task as done',
  failed: 'ended the task as failed',
  rolled_back: 'marked the task as rolled back',
};

function Note({ note: { at, by, status, text } }: { note: TaskNote }) {
  return (
    <li className="timeline-note">
      <MessageSquare />
      <div>
        <small>
          <Revealed text={by} /> {status ? deeds[status] : 'wrote'} · {formatMoment(at)}
        </small>
        {text && (
          <p className="prose">
            <Revealed text={text} />
          </p>
        )}
      </div>
    </li>
  );
}

/** A diff is open from the start. Anything else says enough in its line. */
function Entry({ entry, steps = [] }: { entry: TimelineEntry; steps?: TimelineEntry[] }) {
  const { call, sections, change } = entry;
  const reversed = !call.lockedOut && (change?.state === 'undone' || change?.state === 'put_back');
  return (
    <li>
      <CallEntry
        call={call}
        context={call.serverName ?? call.client}
        outcome={reversed ? changeStates[change.state] : undefined}
        open={change !== null && sections.some(({ kind }) => kind === 'diff')}
      />
      {steps.length > 0 && (
        <ol className="timeline-steps" aria-label={`Steps of ${call.job}`}>
          {steps.map((step) => (
            <Entry key={step.call.job} entry={step} />
          ))}
        </ol>
      )}
    </li>
  );
}

async function readPages(task: string, pages: number) {
  const entries: TimelineEntry[] = [];
  for (let page = 0; page < pages; page++) {
    const read = await ask('listTimeline', {
      task,
      after: entries.at(-1)?.call.job ?? null,
      limit: PAGE_SIZE,
    });
    entries.push(...read);
    if (read.length < PAGE_SIZE) return { entries, complete: true };
  }
  return { entries, complete: false };
}

export function Timeline({ task, notes }: { task: string; notes: TaskNote[] }) {
  const [pages, setPages] = useState(1);
  const isNewStatus = useMemo(() => statusWatch(), []);
  const { value, error, loading } = useAnswer(
    useCallback(() => readPages(task, pages), [task, pages]),
    (news) =>
      news.event === 'call'
        ? news.call.task === task && isNewStatus(news.call)
        : news.event === 'changes' || news.event === 'history',
  );
  return (
    <Part title="Timeline">
      {error !== null && <Failure message={error} />}
      {value && (
        <ol className="timeline" aria-label="Timeline">
          {rowsOf(value.entries, notes, value.complete).map((row) =>
            'note' in row ? (
              <Note key={row.key} note={row.note} />
            ) : (
              <Entry key={row.key} entry={row.entry} steps={row.steps} />
            ),
          )}
        </ol>
      )}
      {value?.complete === false && (
        <Button isPending={loading} onPress={() => setPages(pages + 1)}>
          Show what came next
        </Button>
      )}
    </Part>
  );
}
