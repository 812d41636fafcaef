import { Plug } from 'lucide-react';
import { isThisComputer } from '../../../main/contract/settings.ts';
import { navigate, type ServerProps } from '../../state/navigation.ts';
import { Button } from '../../ui/button.tsx';
import { Page, Part } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Assistants } from '../guide/assistants.tsx';
import { KeychainNotice } from '../settings/keychain-notice.tsx';
import { Access } from './access.tsx';
import { DefaultServer } from './default-server.tsx';
import { Login } from './login.tsx';
import { NextStep } from './next-step.tsx';
import { OtherMachine } from './other-machine.tsx';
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
        <OtherMachine server={server} />
        {local ? <OwnAccount user={server.user} /> : <Login state={state} server={server} />}
        <Access state={state} server={server} />
        <DefaultServer state={state} server={server} />
        {!local && <KeychainNotice problem={state.keychainProblem} />}
      </div>
      <Part title="Assistants" about={clients.length === 0 && 'None is connected.'}>
        {clients.length > 0 ? (
          <Assistants clients={clients} />
        ) : (
          <Button icon={Plug} onPress={() => navigate({ page: 'guide' })}>
            Set one up
          </Button>
        )}
      </Part>
      {!local && <RemoveServer server={server} />}
    </Page>
  );
}
