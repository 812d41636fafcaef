import type { AppState, ServerView } from '../../../main/contract/views.ts';
import { cell, useCell } from '../../state/cell.ts';
import { count, formatMoment } from '../../ui/format.ts';
import { Notice } from '../../ui/notice.tsx';

const MOST_NAMES = 3;

/** The end of the last time limit whose notice was dismissed. */
const dismissedUpTo = cell(0);

function TimeLimitNotice({ servers }: { servers: ServerView[] }) {
  const dismissed = useCell(dismissedUpTo);
  const ended = servers.filter(({ timeRanOutAt }) => (timeRanOutAt ?? 0) > dismissed);
  if (ended.length === 0) return null;
  const last = Math.max(...ended.map(({ timeRanOutAt }) => timeRanOutAt ?? 0));
  const names =
    ended.length > MOST_NAMES ? count(ended.length, 'server') : ended.map(({ name }) => name).join(', ');
  return (
    <Notice tone="info" onDismiss={() => dismissedUpTo.set(last)}>
      <strong>The time limit ended for {names}</strong> ({formatMoment(last)}). The assistant is no longer let
      in there. To go on, turn on “Let the assistant in” again.
    </Notice>
  );
}

/** What happened by itself and must not be missed. It shows above every page. */
export function Notices({ state }: { state: AppState }) {
  return <TimeLimitNotice servers={state.servers} />;
}
