import { Plug } from 'lucide-react';
import { isThisComputer } from '../../../main/contract/settings.ts';
import { navigate, type ServerProps } from '../../state/navigation.ts';
import { Button } from '../../ui/button.tsx';
import { Page, PageSection } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { ConnectedAssistants } from '../guide/connected-assistants.tsx';
import { KeychainNotice } from '../settings/keychain-notice.tsx';
import { Access } from './access.tsx';
import { CommandSettings } from './command-settings.tsx';
import { DefaultServer } from './default-server.tsx';
import { Login } from './login.tsx';
import { NextStep } from './next-step.tsx';
import { MachineChangedNotice } from './machine-changed-notice.tsx';
import { RemoveServer } from './remove-server.tsx';

function OwnAccount({ user }: { user: string }) {
  return (
    <Notice tone="warning">
      <strong>This gives the assistant your own account, {user}.</strong> It can read your files without
      asking, and what it runs has all your rights. Gatehouse applies the level below and keeps a record, but
      it is no sandbox.
    </Notice>
  );
}

export function ConnectionTab({ state, server }: ServerProps) {
  const { clients } = state;
  const local = isThisComputer(server);
  return (
    <Page>
      <div className="stack">
        <NextStep key={String(server.letIn)} state={state} server={server} />
        <MachineChangedNotice server={server} />
        {local ? <OwnAccount user={server.user} /> : <Login state={state} server={server} />}
        <Access state={state} server={server} />
        <DefaultServer state={state} server={server} />
        {!local && <KeychainNotice problem={state.keychainProblem} />}
      </div>
      <PageSection title="Assistants" about={clients.length === 0 && 'None is connected.'}>
        {clients.length > 0 ? (
          <ConnectedAssistants clients={clients} />
        ) : (
          <Button icon={Plug} onPress={() => navigate({ page: 'guide' })}>
            Set one up
          </Button>
        )}
      </PageSection>
      <CommandSettings server={server} />
      {!local && <RemoveServer server={server} />}
    </Page>
  );
}
