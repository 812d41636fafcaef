import { isUnfinished } from '../../../main/contract/tasks.ts';
import { ask } from '../../state/engine.ts';
import { useRequest } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { ItemHeading, ItemPage } from '../../ui/item-page.tsx';
import { Failure, Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { EVERYTHING, ExportMenu } from '../activity/export-menu.tsx';
import { useKeepAsRecipe } from '../recipes/keep-as-recipe.tsx';
import { ReceiptAndRollBack } from './roll-back.tsx';
import { StatusBadge, taskSubtitle } from './task-labels.tsx';
import { Timeline } from './timeline.tsx';

function StillOpen({ task }: { task: string }) {
  const action = useAction();
  const end = (status: 'success' | 'failed') => () => action.run(() => ask('endTask', { task, status }));
  return (
    <>
      <Notice
        tone="info"
        action={
          <>
            <Button onPress={end('success')}>End as done</Button>
            <Button onPress={end('failed')}>End as failed</Button>
          </>
        }
      >
        This task is still open. If its assistant has left, end it yourself.
      </Notice>
      <ReportNotice report={action.report} />
    </>
  );
}

export function TaskPage({ task }: { task: string }) {
  const { data: detail, error } = useRequest(
    'readTask',
    { task },
    // The receipt also tells of jobs and terminals, whose start and end change the app's state.
    (event) => ['task', 'changes', 'history', 'state'].includes(event.event),
  );
  const keepAsRecipe = useKeepAsRecipe({ task });
  const exporting = useAction();
  const open = detail !== null && isUnfinished(detail.task.status);
  return (
    <ItemPage
      back={{ page: 'tasks' }}
      actions={
        detail && (
          <>
            {!open && keepAsRecipe.button}
            <ExportMenu selection={{ ...EVERYTHING, task }} action={exporting} />
          </>
        )
      }
    >
      {error !== null && <Failure message={error} />}
      {detail && (
        <>
          <ItemHeading title={detail.task.goal}>
            <p className="row hint">
              <StatusBadge task={detail.task} />
              <span>
                <SafeText text={taskSubtitle(detail.task)} /> · {task}
              </span>
            </p>
          </ItemHeading>
          <div className="stack">
            {keepAsRecipe.outcome}
            <ReportNotice report={exporting.report} onDismiss={exporting.dismiss} />
            {open && <StillOpen task={task} />}
            <ReceiptAndRollBack detail={detail} />
          </div>
          <Timeline task={task} notes={detail.notes} />
        </>
      )}
    </ItemPage>
  );
}
