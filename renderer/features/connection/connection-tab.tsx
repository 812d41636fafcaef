import { isThisComputer } from '../../../main/contract/settings.ts';
import type { ServerProps } from '../../state/place.ts';
import { Page, Part } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Assistants } from '../guide/assistants.tsx';
import { ConnectLine } from '../guide/connect-line.tsx';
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
        <NextStep state={state} server={server} />
        <OtherMachine server={server} />
        {local ? <OwnAccount user={server.user} /> : <Login state={state} server={server} />}
        <Access server={server} />
        <DefaultServer state={state} server={server} />
        {!local && <KeychainNotice problem={state.keychainProblem} />}
      </div>
      <Part
        title="Assistants"
        about={
          clients.length === 0 && 'None is connected. To introduce Claude Code, run this once in a terminal.'
        }
      >
        {clients.length > 0 ? (
          <Assistants clients={clients} />
        ) : (
          <ConnectLine command={state.connectCommand} />
        )}
      </Part>
      {!local && <RemoveServer server={server} />}
    </Page>
  );
}
