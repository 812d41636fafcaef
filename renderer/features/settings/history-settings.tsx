import { useState } from 'react';
import type { Preferences } from '../../../main/contract/settings.ts';
import { counted, sizeInWords } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import { useRequest } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { PageSection } from '../../ui/layout.tsx';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { VerifyHistory } from './history-check.tsx';
import { AmountSetting, megabytesInWords, Setting, type PreferenceControls } from './setting.tsx';

type Limits = Pick<Preferences, 'historyDays' | 'historyMegabytes'>;

const daysInWords = (days: number) => (days % 365 === 0 ? counted(days / 365, 'year') : counted(days, 'day'));

function PresentSize() {
  const { data, error, refetch } = useRequest('historySize', {}, ({ event }) => event === 'history');
  const [asking, setAsking] = useState(false);
  const clearing = useAction();

  async function clear() {
    await ask('clearHistory', {});
    void refetch();
    return { ok: true, message: 'The history is cleared.' };
  }
  const size = data && `${counted(data.calls, 'record')}, using ${sizeInWords(data.bytes)}`;
  return (
    <div className="stack">
      <Setting title="In the history now" about={error ?? size ?? 'Counting…'}>
        <Button isPending={clearing.pending} onPress={() => setAsking(true)}>
          Clear the history…
        </Button>
      </Setting>
      {asking && (
        <Confirm
          verb="Clear it"
          onAnswer={(yes) => {
            setAsking(false);
            if (yes) clearing.runAndReport(clear);
          }}
        >
          Past commands, their output and finished tasks are deleted for good. Running work, and changes that
          you can still undo, stay.
        </Confirm>
      )}
      <ReportNotice report={clearing.report} onDismiss={clearing.dismiss} />
    </div>
  );
}

export function HistorySettings({ shown, set }: PreferenceControls) {
  // A lower limit deletes at once, and an arrow key on the list is enough to choose one.
  const [lower, setLower] = useState<Limits | null>(null);
  const { historyDays, historyMegabytes } = lower ?? shown;
  function choose(part: Partial<Limits>): void {
    const next = { historyDays, historyMegabytes, ...part };
    const deletes = next.historyDays < shown.historyDays || next.historyMegabytes < shown.historyMegabytes;
    setLower(deletes ? next : null);
    if (!deletes) set(next);
  }
  return (
    <PageSection title="History" about="What was run and what it printed. It stays on this computer.">
      <div className="box settings-box">
        <AmountSetting
          label="Keep it for"
          about="Older calls are deleted, except changes that you can still undo."
          values={[7, 30, 90, 180, 365, 1095, 3650]}
          format={daysInWords}
          value={historyDays}
          onChange={(days) => choose({ historyDays: days })}
        />
        <AmountSetting
          label="Let it grow to"
          about="Past this size, the oldest goes first."
          values={[100, 500, 1000, 2000, 5000, 20_000]}
          format={megabytesInWords}
          value={historyMegabytes}
          onChange={(megabytes) => choose({ historyMegabytes: megabytes })}
        />
        {lower && (
          <div>
            <Notice
              tone="warning"
              action={
                <>
                  <Button onPress={() => setLower(null)}>Cancel</Button>
                  <Button
                    variant="danger"
                    onPress={() => {
                      setLower(null);
                      set(lower);
                    }}
                  >
                    Lower the limit
                  </Button>
                </>
              }
            >
              Whatever is past the new limit is deleted for good.
            </Notice>
          </div>
        )}
        <VerifyHistory />
        <PresentSize />
      </div>
    </PageSection>
  );
}
