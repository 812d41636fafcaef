import { useInfiniteQuery } from '@tanstack/react-query';
import { MessageSquare } from 'lucide-react';
import { useMemo } from 'react';
import type { TaskNote, TaskStatus, TimelineEntry } from '../../../main/contract/tasks.ts';
import { ask } from '../../state/engine.ts';
import { PAGE_SIZE } from '../../state/paged-list.ts';
import { refetchThrottled, useRefetchOn } from '../../state/queries.ts';
import { Button } from '../../ui/button.tsx';
import { formatMoment } from '../../ui/format.ts';
import { PageSection } from '../../ui/layout.tsx';
import { Failure } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { CallEntry } from '../activity/call-entry.tsx';
import { statusChangeDetector } from '../activity/call-status.ts';
import { changeStates } from '../files/change-states.ts';
import { rowsOf } from './timeline-rows.ts';

const statusChanges: Record<TaskStatus, string> = {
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
          <SafeText text={by} /> {status ? statusChanges[status] : 'wrote'} · {formatMoment(at)}
        </small>
        {text && (
          <p className="prose">
            <SafeText text={text} />
          </p>
        )}
      </div>
    </li>
  );
}

/** A diff is open from the start. Anything else says enough in its line. */
function Entry({ entry, steps = [] }: { entry: TimelineEntry; steps?: TimelineEntry[] }) {
  const { call, sections, change } = entry;
  const reversed =
    !call.lockedOut && change && ['undone', 'partly_undone', 'put_back'].includes(change.state);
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

export function Timeline({ task, notes }: { task: string; notes: TaskNote[] }) {
  const queryKey = ['timeline', task];
  const isNewStatus = useMemo(() => statusChangeDetector(), []);
  const { data, error, hasNextPage, isFetchingNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => ask('listTimeline', { task, after: pageParam, limit: PAGE_SIZE }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page[PAGE_SIZE - 1]?.call.job,
  });
  useRefetchOn(queryKey, (event) =>
    event.event === 'call'
      ? event.call.task === task && isNewStatus(event.call)
      : event.event === 'changes' || event.event === 'history',
  );
  async function showMore(): Promise<void> {
    // This cancels a refetch that is under way, so one follows it.
    await Promise.all([fetchNextPage(), refetchThrottled(queryKey)]);
  }

  return (
    <PageSection title="Timeline">
      {error && <Failure message={error.message} />}
      {data && !error && (
        <ol className="timeline" aria-label="Timeline">
          {rowsOf(data.pages.flat(), notes, !hasNextPage).map((row) =>
            'note' in row ? (
              <Note key={row.key} note={row.note} />
            ) : (
              <Entry key={row.key} entry={row.entry} steps={row.steps} />
            ),
          )}
        </ol>
      )}
      {hasNextPage && !error && (
        <Button isPending={isFetchingNextPage} onPress={() => void showMore()}>
          Show what came next
        </Button>
      )}
    </PageSection>
  );
}
