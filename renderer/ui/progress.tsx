import type { CallView } from '../../main/contract/views.ts';
import { formatBytes } from './format.ts';

export function Progress({ done, total }: NonNullable<CallView['progress']>) {
  return (
    <div className="row progress">
      <progress aria-label="Transferred" value={total ? done : undefined} max={total ?? undefined} />
      <span className="hint figures">
        {formatBytes(done)}
        {total !== null && ` of ${formatBytes(total)}`}
      </span>
    </div>
  );
}
