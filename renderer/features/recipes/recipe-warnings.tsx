import { Notice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

export function RecipeWarnings({ doubts }: { doubts: string[] }) {
  if (doubts.length === 0) return null;
  return (
    <Notice tone="warning">
      <strong>Check this before you run it.</strong>
      <ul className="effects">
        {doubts.map((doubt) => (
          <li key={doubt}>
            <SafeText text={doubt} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}
