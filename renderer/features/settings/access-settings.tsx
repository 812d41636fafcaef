import { levelNames } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { counted } from '../../../main/contract/words.ts';
import { Choice } from '../../ui/choice.tsx';
import { PageSection } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { AmountSetting, type PreferenceControls } from './setting.tsx';

function idleInWords(minutes: number | null): string {
  if (minutes === null) return 'Never';
  return `After ${minutes % 60 === 0 ? counted(minutes / 60, 'hour') : counted(minutes, 'minute')}`;
}

export function AutoLockSettings({ shown, set }: PreferenceControls) {
  return (
    <PageSection
      title="When you step away"
      about="Like closing the window, these turn every switch off and leave running jobs to finish."
    >
      <div className="box settings-box">
        <Choice
          kind="switch"
          label="End access when the screen locks"
          checked={shown.offWhenLocked}
          onChange={(offWhenLocked) => set({ offWhenLocked })}
        >
          Also when the computer goes to sleep.
          {navigator.userAgent.includes('Linux') &&
            ' Not every Linux desktop tells apps of a lock, so try it once.'}
        </Choice>
        <AmountSetting
          label="End access when you are idle"
          about="Counted from your last key or mouse move, in any app."
          values={[null, 5, 15, 30, 60, 120]}
          format={idleInWords}
          value={shown.offAfterIdleMinutes}
          onChange={(offAfterIdleMinutes) => set({ offAfterIdleMinutes })}
        />
      </div>
    </PageSection>
  );
}

export function ConfirmationSetting({ shown, set, servers }: PreferenceControls & { servers: ServerView[] }) {
  const relying = servers.filter(({ level }) => level === 'client_confirms').map(({ name }) => name);
  return (
    <PageSection title="Approvals">
      <div className="box settings-box">
        <div className="stack">
          <Choice
            kind="switch"
            label="Claude Code asks before every change"
            checked={shown.confirmationFlag}
            onChange={(confirmationFlag) => set({ confirmationFlag })}
          >
            It asks in its own window, whatever its permissions say. Turn this off to approve in Gatehouse
            alone, or to use <code className="figures">claude -p</code>, which cannot ask. The level “
            {levelNames.client_confirms}” needs it on.
          </Choice>
          {!shown.confirmationFlag && (
            <Notice tone="info">
              Every change now waits for you in Gatehouse: “{levelNames.client_confirms}” works like “
              {levelNames.ask_here}”.
              {relying.length > 0 &&
                ` That affects ${relying.length > 3 ? counted(relying.length, 'server') : relying.join(', ')}.`}
            </Notice>
          )}
        </div>
      </div>
    </PageSection>
  );
}
