import type { ProposalView } from '../../../main/contract/servers.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { Facts } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

const FIELDS = [
  ['address', 'Address'],
  ['port', 'Port'],
  ['user', 'User'],
  ['description', 'Description'],
  ['tags', 'Tags'],
] as const;

const wordsOf = (value: string | number | string[]) => [value].flat().join(', ') || 'none';

/** What a suggestion would fill in, beside what it would replace. */
export function ProposedFields({
  fields,
  server,
}: Pick<ProposalView, 'fields'> & { server: ServerView | null }) {
  const changes = FIELDS.flatMap(([key, label]) => {
    const value = fields[key];
    if (value === undefined) return [];
    const [before, after] = [server && wordsOf(server[key]), wordsOf(value)];
    return before === after ? [] : [{ key, label, before, after }];
  });
  const moves = server !== null && changes.some(({ key }) => key !== 'description' && key !== 'tags');
  const facts = changes.map(({ label, before, after }) => {
    const words = (
      <>
        {before !== null && (
          <>
            <del className="hint">
              <SafeText text={before} />
            </del>
            {' → '}
          </>
        )}
        <strong>
          <SafeText text={after} />
        </strong>
      </>
    );
    return [label, words] as const;
  });
  return (
    <>
      {facts.length > 0 && <Facts facts={Object.fromEntries(facts)} />}
      {moves && (
        <Notice tone="warning">
          <strong>This points {server.name} at another machine or account.</strong> A password that you enter
          goes there. Go on only if you expected this.
        </Notice>
      )}
    </>
  );
}
