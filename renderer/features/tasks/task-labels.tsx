import type { TaskStatus, TaskView } from '../../../main/contract/tasks.ts';
import { counted } from '../../../main/contract/words.ts';
import { formatMoment } from '../../ui/format.ts';
import { Badge, type Tint } from '../../ui/layout.tsx';

const statuses: Record<TaskStatus, [Tint, string]> = {
  active: ['accent', 'In progress'],
  paused: ['warning', 'Paused'],
  success: ['good', 'Done'],
  failed: ['bad', 'Failed'],
  rolled_back: ['neutral', 'Rolled back'],
};

export function StatusBadge({ task: { status, rollBack } }: { task: TaskView }) {
  if (rollBack?.ok) return <Badge tint="warning">Rolled back in part</Badge>;
  if (rollBack) return <Badge tint="bad">Roll-back not finished</Badge>;
  const [tint, words] = statuses[status];
  return <Badge tint={tint}>{words}</Badge>;
}

export function taskSubtitle({ client, serverNames, startedAt }: TaskView): string {
  const where = serverNames.length > 3 ? counted(serverNames.length, 'server') : serverNames.join(', ');
  return [client, where, formatMoment(startedAt)].filter(Boolean).join(' · ');
}
