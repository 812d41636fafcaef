import { FileOutput, Folder, FolderOpen, FolderPlus } from 'lucide-react';
import type { AppState } from '../../../main/contract/views.ts';
import { counted } from '../../../main/contract/words.ts';
import { ask, change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Page, PageSection } from '../../ui/layout.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { AutoLockSettings, ConfirmationSetting } from './access-settings.tsx';
import { HistorySettings } from './history-settings.tsx';
import { KeychainNotice } from './keychain-notice.tsx';
import { RemovedServers } from './removed-servers.tsx';
import { Setting, usePreferences } from './setting.tsx';

function LocalFolders({ folders }: { folders: string[] }) {
  const action = useAction();
  async function add(): Promise<void> {
    const folder = await ask('pickPath', { kind: 'folder' });
    if (folder !== null) await change('setLocalFolders', { folders: [...new Set([...folders, folder])] });
  }
  return (
    <PageSection
      title="Folders on this computer"
      about="An assistant can upload from and download to the folders that it works in, and any that you add here. Gatehouse's own data, ~/.ssh, .git and assistants' settings are always out of bounds."
    >
      {folders.length > 0 && (
        <ul className="box-list">
          {folders.map((folder) => (
            <li key={folder}>
              <Folder />
              <code className="grow">{folder}</code>
              <Button
                variant="quiet"
                aria-label={`Remove ${folder}`}
                onPress={() => {
                  action.run(() =>
                    change('setLocalFolders', { folders: folders.filter((f) => f !== folder) }),
                  );
                }}
              >
                Remove
              </Button>
            </li>
          ))}
        </ul>
      )}
      <Button icon={FolderPlus} onPress={() => action.run(add)}>
        Add folder
      </Button>
      <ReportNotice report={action.report} />
    </PageSection>
  );
}

async function exportServers() {
  const file = await ask('pickPath', { kind: 'save', suggestedName: 'gatehouse-servers.json' });
  if (file === null) return null;
  const written = await ask('exportServers', { file });
  return { ok: true, message: `Wrote ${counted(written.count, 'server')} to ${file}.` };
}

function OwnFiles() {
  const action = useAction();
  return (
    <PageSection title="Gatehouse's own files">
      <div className="box settings-box">
        <Setting
          title="The list of servers"
          about="For another computer or a colleague: addresses, routes, tags and rules, without passwords or keys. The import page reads it."
        >
          <Button icon={FileOutput} onPress={() => action.runAndReport(exportServers)}>
            Export the list…
          </Button>
        </Setting>
        <Setting
          title="The log"
          about="For reporting a fault. It names servers and assistants, and holds no commands, output or passwords."
        >
          <Button icon={FolderOpen} onPress={() => action.run(() => window.gatehouse.openLogFolder())}>
            Open the log folder
          </Button>
        </Setting>
      </div>
      <ReportNotice report={action.report} />
    </PageSection>
  );
}

export function SettingsPage({ state }: { state: AppState }) {
  const { report, ...preferences } = usePreferences(state.preferences);
  return (
    <Page title="Settings">
      <KeychainNotice problem={state.keychainProblem} />
      {report && (
        <div className="settings-failure">
          <ReportNotice report={report} />
        </div>
      )}
      <AutoLockSettings {...preferences} />
      <ConfirmationSetting {...preferences} servers={state.servers} />
      <HistorySettings {...preferences} />
      <RemovedServers />
      <LocalFolders folders={state.localFolders} />
      <OwnFiles />
    </Page>
  );
}
