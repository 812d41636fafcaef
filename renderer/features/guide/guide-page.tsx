import { Check, FileInput, Laptop, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { isThisComputer, THIS_COMPUTER } from '../../../main/contract/settings.ts';
import type { AppState } from '../../../main/contract/views.ts';
import { navigate, showServer } from '../../state/navigation.ts';
import { Button } from '../../ui/button.tsx';
import { nameInSentence } from '../../ui/format.ts';
import { Page } from '../../ui/layout.tsx';
import { AssistantList } from '../assistants/assistant-list.tsx';
import { ConnectedAssistants } from './connected-assistants.tsx';

function Step({ title, done, children }: { title: string; done: boolean; children: ReactNode }) {
  return (
    <li className={`step ${done ? 'done' : ''}`}>
      <span className="step-mark">{done && <Check role="img" aria-label="Done" />}</span>
      <div className="stack">
        <h2>{title}</h2>
        {children}
      </div>
    </li>
  );
}

/** The first-run screen, which stays within reach afterwards. */
export function GuidePage({ state }: { state: AppState }) {
  const { servers, clients } = state;
  const open = servers.find(({ letIn }) => letIn);
  const remote = servers.find((each) => !isThisComputer(each));
  const server = open ?? remote;
  return (
    <Page
      title={remote ? 'Connect an assistant' : 'Welcome to Gatehouse'}
      lead="Let Claude Code work on your servers without handing over the password. You decide when it gets in, see what it does, and can undo its changes to files."
    >
      <ol className="steps">
        {!remote && (
          <Step title="Tell Gatehouse about a server" done={server !== undefined}>
            <p className="hint">You enter how to log in. The assistant never sees it.</p>
            <div className="row wrap">
              <Button
                variant="primary"
                icon={Plus}
                onPress={() => navigate({ page: 'form', serverId: null })}
              >
                Add server
              </Button>
              <Button icon={FileInput} onPress={() => navigate({ page: 'import' })}>
                Import from SSH config
              </Button>
            </div>
            <div className="row wrap">
              <span className="hint">Or, with no server,</span>
              <Button icon={Laptop} onPress={() => showServer(THIS_COMPUTER)}>
                Try it on this computer
              </Button>
            </div>
          </Step>
        )}
        <Step title="Choose your assistant" done={clients.length > 0}>
          <p className="hint">Gatehouse adds itself to the assistant's settings. You see the change first.</p>
          {clients.length > 0 && <ConnectedAssistants clients={clients} />}
          <AssistantList state={state} />
        </Step>
        <Step title="Open the door" done={open !== undefined}>
          <p className="hint">
            Turn on the switch on the server's Connection tab. It turns off when you close this window.
          </p>
          {server && !open && <Button onPress={() => showServer(server.id)}>Go to the switch</Button>}
        </Step>
        <Step title="Ask for something" done={false}>
          <p className="hint">
            Try “What is using the disk space on {server ? nameInSentence(server) : 'my server'}?” Looking
            needs no approval. A change waits here for your yes, unless you choose otherwise.
          </p>
        </Step>
      </ol>
    </Page>
  );
}
