import { useCallback, useEffect, useState } from 'react';
import type { Preferences } from '../../../main/contract/settings.ts';
import { ask } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { count, formatBytes } from '../../ui/format.ts';
import { Part } from '../../ui/layout.tsx';
import { Notice, Outcome } from '../../ui/notice.tsx';
import { AmountSetting, Setting, type PreferenceControls } from './setting.tsx';

type Limits = Pick<Preferences, 'historyDays' | 'historyMegabytes'>;

const daysInWords = (days: number) => (days % 365 === 0 ? count(days / 365, 'year') : count(days, 'day'));
const sizeInWords = (megabytes: number) =>
  megabytes % 1000 === 0 ? `${megabytes / 1000} GB` : `${megabytes} MB`;

function PresentSize() {
  const [round, setRound] = useState({});
  const { value, error } = useAnswer(useCallback(() => ask('historySize', round), [round]));
  const [asking, setAsking] = useState(false);
  const clearing = useAction();
  useEffect(() => window.gatehouse.subscribe(({ event }) => event === 'history' && setRound({})), []);

  async function clear() {
    await ask('clearHistory', {});
    setRound({});
    return { ok: true, message: 'The history is cleared.' };
  }
  const size = value && `${count(value.calls, 'record')}, using ${formatBytes(value.bytes)}`;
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
      <Outcome report={clearing.report} onDismiss={clearing.dismiss} />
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
    <Part title="History" about="What was run and what it printed. It stays on this computer.">
      <div className="box settings-box">
        <AmountSetting
          label="Keep it for"
          about="Older calls are deleted, except changes that you can still undo."
          values={[7, 30, 90, 180, 365, 1095, 3650]}
          wordsFor={daysInWords}
          value={historyDays}
          onChange={(days) => choose({ historyDays: days })}
        />
        <AmountSetting
          label="Let it grow to"
          about="Past this size, the oldest goes first."
          values={[100, 500, 1000, 2000, 5000, 20_000]}
          wordsFor={sizeInWords}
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
                    look="danger"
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
        <PresentSize />
      </div>
    </Part>
  );
}
