import { limits } from '../../../main/contract/limits.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { Choice } from '../../ui/choice.tsx';
import { PageSection } from '../../ui/layout.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { AmountSetting, megabytesInWords, useSaved } from '../settings/setting.tsx';
import { KeptFiles } from './kept-files.tsx';

export function CommandSettings({ server }: { server: ServerView }) {
  const { shown, set, report } = useSaved(server, ({ id, keptMegabytes, autoRehearse }) =>
    change('setCommandSettings', { serverId: id, keptMegabytes, autoRehearse }),
  );
  return (
    <PageSection title="Previews and undo">
      <div className="box settings-box">
        <AmountSetting
          label="Room for kept files"
          about={
            server.sftpOnly
              ? `Old versions of this server’s files are kept on this computer, where no visitor of your site can reach them, for ${limits.backupDays} days. You are warned before a change whose old files would not fit.`
              : `Files that a command is known to delete or change are kept on the server, so that you can undo it for ${limits.backupDays} days. Each account has this much room.`
          }
          values={[0, 100, 500, 1000, 5000, 20_000, 100_000]}
          format={(megabytes) => (megabytes === 0 ? 'None' : megabytesInWords(megabytes))}
          value={shown.keptMegabytes}
          onChange={(keptMegabytes) => set({ keptMegabytes })}
        />
        {!server.sftpOnly && (
          <>
            <KeptFiles server={server} />
            <Choice
              kind="switch"
              label="Try unknown commands on a copy first"
              checked={shown.autoRehearse}
              onChange={(autoRehearse) => set({ autoRehearse })}
            >
              A script that would run as root on Linux is first run on a throw-away copy of the files, before
              you are asked, so that its card can say what it would change. This needs a server that can limit
              the trial’s memory and processes. The copy guards against accidents, not against a hostile
              program.
            </Choice>
          </>
        )}
      </div>
      <ReportNotice report={report} />
    </PageSection>
  );
}
