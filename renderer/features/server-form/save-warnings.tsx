import { moveOf, secretsEndedBy, type LoginSecret } from '../../../main/contract/server-edits.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { counted } from '../../../main/contract/words.ts';
import { useRequest } from '../../state/queries.ts';
import { Notice } from '../../ui/notice.tsx';
import { loginOf, type Draft } from './draft.ts';

const secrets: Record<LoginSecret, [Exclude<keyof ServerView['held'], 'named' | 'databases'>, string]> = {
  password: ['password', 'password'],
  passphrase: ['passphrase', 'passphrase'],
  key: ['pastedKey', 'pasted key'],
  sudo: ['sudoPassword', 'password for sudo or doas'],
  root: ['rootPassword', 'password of root'],
};

const list = new Intl.ListFormat('en-GB');

/** The secrets that saving the draft would keep. */
export function keptSecrets(server: ServerView, draft: Draft): ServerView['held'] {
  const kept = { ...server.held };
  for (const ended of secretsEndedBy(server, loginOf(draft))) kept[secrets[ended][0]] = false;
  return kept;
}

/** What saving the draft would forget or end. */
export function SaveWarnings({ server, draft }: { server: ServerView; draft: Draft }) {
  const work = useRequest('countServerWork', { serverId: server.id });
  const { undoable = 0, detached = 0 } = work.data ?? {};
  const move = moveOf(server, loginOf(draft));
  const kept = keptSecrets(server, draft);
  const forgotten = Object.values(secrets)
    .filter(([key]) => server.held[key] && !kept[key])
    .map(([, words]) => words);
  const { named } = server.held;
  const losses = [
    forgotten.length > 0 &&
      `The stored ${list.format(forgotten)} will be forgotten.${move === 'none' ? '' : ' Secrets are only sent to the login that they were entered for, so enter them again.'}`,
    move === 'account' &&
      named.length > 0 &&
      `The named secrets will be forgotten: ${named.join(', ')}. You can enter new values under Rules.`,
    move !== 'none' &&
      undoable > 0 &&
      `${counted(undoable, 'change')} cannot be undone ${move === 'port' ? 'until Gatehouse has recognised the same machine at the new port' : 'unless you go back to the old address and user'}.`,
    move !== 'none' &&
      detached > 0 &&
      `Gatehouse loses track of ${counted(detached, 'job')} running in the background there.`,
    move !== 'none' && server.letIn && 'The assistant is no longer let in.',
  ].filter((loss) => loss !== false);
  if (losses.length === 0) return null;
  return (
    <Notice tone="warning">
      <strong>If you save this:</strong>
      <ul className="save-warnings">
        {losses.map((loss) => (
          <li key={loss}>{loss}</li>
        ))}
      </ul>
    </Notice>
  );
}
