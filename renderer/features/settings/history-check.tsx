import { useState } from 'react';
import type { HistoryCheck } from '../../../main/contract/history.ts';
import { ask } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { Effects } from '../waiting/plan.tsx';
import { Setting } from './setting.tsx';

const TONES = { intact: 'good', unconfirmed: 'warning', altered: 'bad' } as const;

export function VerifyHistory() {
  const [check, setCheck] = useState<HistoryCheck | null>(null);
  const action = useAction();
  async function verify(): Promise<void> {
    setCheck(null);
    setCheck(await ask('verifyHistory', {}));
  }
  return (
    <div className="stack">
      <Setting title="Has it been tampered with?" about="Each call is sealed with a key in your keychain.">
        <Button isPending={action.pending} onPress={() => action.run(verify)}>
          Verify the history
        </Button>
      </Setting>
      <ReportNotice report={action.report} onDismiss={action.dismiss} />
      {check && (
        <Notice tone={TONES[check.verdict]} onDismiss={() => setCheck(null)}>
          <div className="stack">
            <strong>{check.summary}</strong>
            {check.findings.length > 0 && <Effects effects={check.findings} />}
            {check.notChecked.length > 0 && (
              <div>
                Not checked:
                <Effects effects={check.notChecked} />
              </div>
            )}
          </div>
        </Notice>
      )}
    </div>
  );
}
