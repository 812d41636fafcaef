/** What a check of the history found, in the owner's words. */
import { z } from 'zod';
import type { HistoryCheck } from '../../../contract/history.ts';
import { counted, plural } from '../../../contract/words.ts';
import type { Faults, SealCheck, Tally } from '../../platform/store/seal-check.ts';
import type { ChainState } from '../../platform/store/seals.ts';

/** A time at which the history's file did not continue the chain that the keychain knew. */
export const chainBreak = z.object({
  kind: z.enum(['rolled_back', 'replaced', 'damaged', 'key_lost']),
  at: z.number(),
});
export type ChainBreak = z.infer<typeof chainBreak>;

const BREAKS: Record<ChainBreak['kind'], string> = {
  rolled_back:
    'the newest sealed calls were gone. Putting back an older copy of the data folder does that too.',
  replaced:
    'the history was no longer the one that Gatehouse had sealed. Deleting its file does that too. What was there was sealed anew.',
  damaged: 'the history had lost seals, after it was rescued from a damaged file. Calls may be missing.',
  key_lost:
    'the keychain had no key for this history, as after a move to another computer or folder. What was there was sealed anew, unchecked.',
};

const SCOPE =
  'Only calls are sealed, with their commands, approvals and stored output. Tasks, undo records and the files with whole outputs are not.';

const when = (time: number) =>
  new Date(time).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short' });
const calls = (count: number, one: string, many: string) =>
  `${counted(count, 'call')} ${plural(count, one, many)}`;

function faultLines({ changed, missing, unsealed, lostSeals }: Faults): string[] {
  const line = ({ count, first }: Tally, one: string, many: string) =>
    count > 0 && `${calls(count, one, many)}: ${first.join(', ')}${count > first.length ? ' and more' : ''}.`;
  return [
    line(changed, 'differs from its seal', 'differ from their seals'),
    line(missing, 'is gone', 'are gone'),
    line(unsealed, 'has no valid seal', 'have no valid seal'),
    lostSeals > 0 && `The chain lacks ${counted(lostSeals, 'seal')}, so calls may be gone.`,
  ].filter((one) => one !== false);
}

export function checkInWords(found: SealCheck, state: ChainState, breaks: ChainBreak[]): HistoryCheck {
  const { intact, late, waiting, removedWithoutKey } = found;
  const { prunedTo, clearedAt } = state;
  const breakLines = (...kinds: ChainBreak['kind'][]) =>
    breaks
      .filter(({ kind, at }) => kinds.includes(kind) && at > Math.max(prunedTo, clearedAt))
      .map(({ kind, at }) => `On ${when(at)}, ${BREAKS[kind]}`);
  const faults = [...faultLines(found.unexplained), ...breakLines('rolled_back', 'replaced')];
  const damage = faultLines(found.damaged);
  const doubts = [
    ...breakLines('damaged', 'key_lost'),
    damage.length > 0 &&
      `The history says that it was rescued from a damaged file on ${when(found.rescuedAt)}, which would explain this: ${damage.join(' ')}`,
    removedWithoutKey > 0 &&
      `${calls(removedWithoutKey, 'is', 'are')} gone. The history says that Gatehouse cleared or pruned it while the keychain was not available, which cannot be confirmed.`,
  ].filter((one) => one !== false);
  const matching =
    intact > 0 ? `${calls(intact, 'matches its seal', 'match their seals')}.` : 'No call was compared.';
  const [verdict, headline] =
    faults.length > 0
      ? (['altered', 'The history was changed outside Gatehouse.'] as const)
      : doubts.length > 0
        ? (['unconfirmed', 'A part of the history cannot be confirmed.'] as const)
        : (['intact', 'No sign of tampering.'] as const);
  return {
    verdict,
    summary: `${headline} ${matching}`,
    findings: [...faults, ...doubts],
    notChecked: [
      late > 0 &&
        `${calls(late, 'was', 'were')} sealed late, as after an upgrade, a crash or a time without the keychain. A change before that would not show.`,
      waiting > 0 && `${calls(waiting, 'is', 'are')} still running or not sealed yet.`,
      prunedTo > 0 && `Calls that began up to ${when(prunedTo)} were removed by your limits.`,
      clearedAt > 0 && `You cleared the history on ${when(clearedAt)}.`,
      SCOPE,
    ].filter((one) => one !== false),
  };
}

export const withoutKeychain = (cause: string): HistoryCheck => ({
  verdict: 'unconfirmed',
  summary: 'Nothing was checked, because the keychain is locked or missing.',
  findings: [
    `The key to the seals is kept there, and new calls are not sealed without it. The keychain said: ${cause}`,
  ],
  notChecked: [],
});
