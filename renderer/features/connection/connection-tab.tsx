import type { ServerProps } from '../../state/place.ts';
import { Page, Part } from '../../ui/layout.tsx';
import { Assistants } from '../guide/assistants.tsx';
import { ConnectLine } from '../guide/connect-line.tsx';
import { KeychainNotice } from '../settings/keychain-notice.tsx';
import { Access } from './access.tsx';
import { Login } from './login.tsx';
import { NextStep } from './next-step.tsx';
import { RemoveServer } from './remove-server.tsx';

export function ConnectionTab({ state, server }: ServerProps) {
  const { clients } = state;
  return (
    <Page>
      <div className="stack">
        <NextStep state={state} server={server} />
        <Login server={server} />
        <Access server={server} />
        <KeychainNotice problem={state.keychainProblem} />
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
      <RemoveServer server={server} />
    </Page>
  );
}
