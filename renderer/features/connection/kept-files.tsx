import { useState } from 'react';
import type { KeptShare } from '../../../main/contract/kept.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { counted, sizeInWords } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import { useRequest } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { Setting } from '../settings/setting.tsx';

function sizesInWords(shares: KeptShare[]): string {
  const held = shares.filter((share) => !('bytes' in share) || share.bytes > 0);
  const sizes = held.map((share) =>
    'bytes' in share
      ? sizeInWords(share.bytes) + (held.length > 1 ? ` for ${share.account}` : '')
      : `an amount not yet measured for ${share.account}`,
  );
  return `The server holds ${new Intl.ListFormat('en').format(sizes) || 'none'}.`;
}

function LostUndos({ count, titles }: { count: number; titles: string[] }) {
  if (count === 0) return 'No change that you can undo from here needs them.';
  return (
    <>
      You can then no longer undo {count === 1 ? 'this change' : `these ${count} changes`}:
      <ul className="effects">
        {titles.map((title, index) => (
          <li key={index}>
            <SafeText text={title} />
          </li>
        ))}
        {count > titles.length && <li>and {counted(count - titles.length, 'older one')}</li>}
      </ul>
    </>
  );
}

/** How much is kept on the server, and the way to empty it. Opening the tab never logs in or asks for a password. */
export function KeptFiles({ server: { id: serverId, connection } }: { server: ServerView }) {
  const { data: changes } = useRequest(
    'listKeptChanges',
    { serverId },
    (event) => event.event === 'changes' && event.serverId === serverId,
  );
  const count = changes?.count ?? 0;
  const [asked, setAsked] = useState<{ shares: KeptShare[]; count: number } | null>(null);
  const [asking, setAsking] = useState(false);
  const measuring = useAction();
  const emptying = useAction(`empty kept ${serverId}`);
  const quiet = useRequest(
    'measureKept',
    count > 0 && connection.state === 'connected' ? { serverId, mayAsk: false } : null,
    (event) => event.event === 'changes' && event.serverId === serverId,
  );
  const shares = asked?.count === count ? asked.shares : count > 0 ? quiet.data : null;

  async function measure() {
    const found = await ask('measureKept', { serverId, mayAsk: true });
    setAsked({ shares: found, count });
    const problems = found.flatMap((share) => ('problem' in share ? share.problem : []));
    return problems.length > 0 ? { ok: false, message: problems.join(' ') } : null;
  }
  const uses = count === 0 ? 'No undo needs kept files.' : `Files for undoing ${counted(count, 'change')}.`;
  return (
    <div className="stack">
      <Setting title="Kept now" about={shares ? `${uses} ${sizesInWords(shares)}` : uses}>
        <div className="row kept-actions">
          <Button isPending={measuring.pending} onPress={() => measuring.runAndReport(measure)}>
            Measure
          </Button>
          <Button isPending={emptying.pending} onPress={() => setAsking(true)}>
            Empty…
          </Button>
        </div>
      </Setting>
      {asking && changes && (
        <Confirm
          verb="Empty it"
          onAnswer={(yes) => {
            setAsking(false);
            if (!yes) return;
            setAsked(null);
            emptying.runAndReport(() => ask('emptyKept', { serverId }));
          }}
        >
          <strong>Delete the kept files for good?</strong> <LostUndos {...changes} />
        </Confirm>
      )}
      <ReportNotice report={measuring.report} onDismiss={measuring.dismiss} />
      <ReportNotice report={emptying.report} onDismiss={emptying.dismiss} />
    </div>
  );
}
