import { ListChecks, SearchX } from 'lucide-react';
import { create } from 'zustand';
import type { TaskView } from '../../../main/contract/tasks.ts';
import { ask } from '../../state/engine.ts';
import { navigate } from '../../state/navigation.ts';
import { PAGE_SIZE, usePagedList } from '../../state/paged-list.ts';
import { useDebounced } from '../../state/use-debounced.ts';
import { Empty, Loading } from '../../ui/layout.tsx';
import { Failure } from '../../ui/notice.tsx';
import { PickList } from '../../ui/pick-list.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import { StatusBadge, taskSubtitle } from './task-labels.tsx';

// The list is as the owner left it when they come back from a task.
const useListState = create<{ search: string; selected: string | null }>(() => ({
  search: '',
  selected: null,
}));

const idOf = ({ id }: TaskView) => id;

function NoTasks({ searching }: { searching: boolean }) {
  if (searching) return <Empty icon={SearchX} title="No task matches" />;
  return (
    <Empty icon={ListChecks} title="No tasks yet">
      When an assistant groups its work under a goal, the task appears here with a receipt and a way back. Ask
      it to “do this as a task”.
    </Empty>
  );
}

export function TaskList() {
  const { search, selected } = useListState();
  const query = useDebounced(search.trim());
  const tasks = usePagedList(
    {
      queryKey: ['tasks', query],
      readPage: (before) => ask('listTasks', { query, before, limit: PAGE_SIZE }),
      idOf,
    },
    ({ event }) => event === 'task',
  );
  const { items, error } = tasks;
  return (
    <div className="list-page">
      <header className="server-heading">
        <h1>Tasks</h1>
        <span className="hint one-line">What was done, and how to take it back</span>
      </header>
      <div className="bar row">
        <SearchBox
          label="Search tasks"
          placeholder="Search goals and notes"
          value={search}
          onChange={(text) => useListState.setState({ search: text })}
        />
      </div>
      {error !== null && <Failure message={error} onRetry={tasks.reload} />}
      {!items && error === null && <Loading>Loading…</Loading>}
      {items?.length === 0 && <NoTasks searching={query !== ''} />}
      {items && items.length > 0 && (
        <PickList
          label="Tasks"
          items={items}
          idOf={idOf}
          rowHeight={54}
          autoFocus
          selected={selected}
          onSelect={({ id }) => useListState.setState({ selected: id })}
          onOpen={({ id }) => navigate({ page: 'tasks', task: id })}
          onNearEnd={tasks.loadOlder}
        >
          {(task) => (
            <>
              <span className="two-lines">
                <strong>
                  <SafeText text={task.goal} />
                </strong>
                <small>
                  <SafeText text={[taskSubtitle(task), task.lastNote].filter(Boolean).join(' · ')} />
                </small>
              </span>
              <StatusBadge task={task} />
            </>
          )}
        </PickList>
      )}
    </div>
  );
}
