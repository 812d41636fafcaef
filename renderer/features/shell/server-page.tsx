import type { ComponentType } from 'react';
import { Tab, TabList, TabPanel, Tabs } from 'react-aria-components';
import { isThisComputer } from '../../../main/contract/settings.ts';
import { showServer, type ServerProps, type ServerTab } from '../../state/navigation.ts';
import { formatLogin } from '../../ui/format.ts';
import { ActivityTab } from '../activity/activity-tab.tsx';
import { ConnectionTab } from '../connection/connection-tab.tsx';
import { DatabasesTab } from '../databases/databases-tab.tsx';
import { FilesTab } from '../files/files-tab.tsx';
import { OverviewTab } from '../overview/overview-tab.tsx';
import { RulesTab } from '../rules/rules-tab.tsx';
import { TerminalTab } from '../terminal/terminal-tab.tsx';
import { TunnelsTab } from '../tunnels/tunnels-tab.tsx';
import { OnlyFiles } from '../connection/sftp-only.tsx';

const tabs: { id: ServerTab; label: string; Panel: ComponentType<ServerProps> }[] = [
  { id: 'overview', label: 'Overview', Panel: OverviewTab },
  { id: 'connection', label: 'Connection', Panel: ConnectionTab },
  { id: 'activity', label: 'Activity', Panel: ActivityTab },
  { id: 'terminal', label: 'Terminal', Panel: TerminalTab },
  { id: 'files', label: 'Files', Panel: FilesTab },
  { id: 'databases', label: 'Databases', Panel: DatabasesTab },
  { id: 'tunnels', label: 'Tunnels', Panel: TunnelsTab },
  { id: 'rules', label: 'Rules', Panel: RulesTab },
];

export function ServerPage({ state, server, tab }: ServerProps & { tab: ServerTab }) {
  return (
    <Tabs
      className="server-page"
      // Opening Files connects to the server, so the arrow keys only move the focus.
      keyboardActivation="manual"
      selectedKey={tab}
      onSelectionChange={(key) => showServer(server.id, tabs.find(({ id }) => id === key)?.id)}
    >
      <header className="server-heading">
        <h1 className="one-line">{server.name}</h1>
        <span className="hint one-line">
          {isThisComputer(server) ? `Your account, ${server.user}` : formatLogin(server)}
        </span>
      </header>
      <TabList className="tabs" aria-label="Views">
        {tabs.map(({ id, label }) => (
          <Tab key={id} id={id} className="tab">
            {label}
          </Tab>
        ))}
      </TabList>
      {tabs.map(({ id, Panel }) => (
        <TabPanel key={id} id={id} className="tab-panel">
          {id === 'terminal' && server.sftpOnly ? (
            <OnlyFiles server={server}>So it has no terminal.</OnlyFiles>
          ) : (
            <Panel state={state} server={server} />
          )}
        </TabPanel>
      ))}
    </Tabs>
  );
}
