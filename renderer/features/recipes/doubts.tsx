import { Notice } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';

export function Doubts({ doubts }: { doubts: string[] }) {
  if (doubts.length === 0) return null;
  return (
    <Notice tone="warning">
      <strong>Check this before you run it.</strong>
      <ul className="effects">
        {doubts.map((doubt) => (
          <li key={doubt}>
            <Revealed text={doubt} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}
