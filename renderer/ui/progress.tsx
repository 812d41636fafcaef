import type { CallView } from '../../main/contract/views.ts';
import { sizeInWords } from '../../main/contract/words.ts';

export function Progress({ done, total }: NonNullable<CallView['progress']>) {
  return (
    <div className="row progress">
      <progress aria-label="Transferred" value={total ? done : undefined} max={total ?? undefined} />
      <span className="hint figures">
        {sizeInWords(done)}
        {total !== null && ` of ${sizeInWords(total)}`}
      </span>
    </div>
  );
}
