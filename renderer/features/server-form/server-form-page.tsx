import { useState } from 'react';
import type { AppState, ServerView } from '../../../main/contract/views.ts';
import { connectionTest, testConnection } from '../../state/connection-test.ts';
import { change } from '../../state/engine.ts';
import { place, showServer } from '../../state/place.ts';
import { acceptProposal } from '../../state/proposals.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { Page } from '../../ui/layout.tsx';
import { Failure, Notice, Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { KeychainNotice } from '../settings/keychain-notice.tsx';
import { checkDraft, draftOf, hasMoved, spreadAddress, type Fields } from './draft.ts';
import { LoginFields, MoreOptions } from './login-fields.tsx';
import { RouteFields } from './route-fields.tsx';

interface Props {
  state: AppState;
  server: ServerView | null;
  /** The job of the assistant's suggestion that fills the form in. */
  proposalJob: string | undefined;
}

const holdsAny = ({ named, ...others }: ServerView['held']) =>
  named.length > 0 || Object.values(others).includes(true);

export function ServerFormPage({ state, server, proposalJob }: Props) {
  const proposal = state.proposals.find(({ job }) => job === proposalJob);
  const [draft, setDraft] = useState(() => draftOf(server, proposal));
  const [submitted, setSubmitted] = useState(false);
  const action = useAction();
  const checked = checkDraft(draft, server?.id ?? null);
  const errors = submitted ? checked.errors : undefined;
  const moved = server !== null && hasMoved(draft, server);
  // These fields may be folded away, along with their own marks.
  const foldedError = errors?.jump ?? errors?.proxyCommand ?? errors?.encoding;

  const bind: Fields['bind'] = (key) => ({
    value: draft[key],
    error: errors?.[key],
    onChange: (value) => {
      setDraft((before) => ({ ...before, [key]: value }));
    },
  });
  const fields = { draft, bind, held: moved ? undefined : server?.held };

  function save(thenTest: boolean): void {
    const { request } = checked;
    setSubmitted(true);
    setDraft(spreadAddress);
    if (!request || action.pending) return;
    action.run(async () => {
      const { serverId } = await change('saveServer', request);
      connectionTest(serverId).set(null);
      showServer(serverId);
      if (proposal) await acceptProposal(proposal.job);
      if (thenTest) await testConnection(serverId);
    });
  }

  return (
    <Page
      title={server ? `Edit ${server.name}` : 'New server'}
      lead={
        server
          ? undefined
          : 'Enter what you would use to log in with SSH. Your hosting provider has these details.'
      }
    >
      <Form className="server-form" onSubmit={() => save(false)}>
        {proposal && (
          <Notice tone="info">
            <strong>
              <Revealed text={proposal.client} /> filled this in.
            </strong>{' '}
            Check each field. Saving accepts the suggestion, and turns no switch on.
          </Notice>
        )}
        {proposalJob !== undefined && !proposal && (
          <Notice tone="warning">
            The assistant no longer waits for an answer to its suggestion. You can still save this form.
          </Notice>
        )}
        <Field
          label="Name"
          hint="What you and the assistant call it."
          placeholder="shop"
          autoFocus
          {...bind('name')}
        />
        <div className="address-and-port">
          <Field
            label="Address"
            placeholder="shop.example.com"
            hint="Or paste a line such as ssh -p 2222 root@host."
            onBlur={() => setDraft(spreadAddress)}
            {...bind('address')}
          />
          <Field label="Port" inputMode="numeric" placeholder="22" {...bind('port')} />
        </div>
        <Field label="User" hint="The account on the server, such as root or ubuntu." {...bind('user')} />
        {moved && holdsAny(server.held) && (
          <Notice tone="warning">
            The address, port or user has changed. Stored secrets are only sent to the login that they were
            entered for, so enter them again.
          </Notice>
        )}
        <LoginFields {...fields} hasKeychain={state.keychainProblem === null} />
        <KeychainNotice problem={state.keychainProblem} />
        <div className="description-and-tags">
          <Field
            label="Description"
            hint="Optional. The assistant can read it."
            placeholder="The web shop and its database"
            {...bind('description')}
          />
          <Field label="Tags" hint="Optional. To group servers." placeholder="web, live" {...bind('tags')} />
        </div>
        <div className="disclosures">
          <RouteFields {...fields} servers={state.servers} serverId={server?.id} />
          <MoreOptions {...fields} />
        </div>
        <div className="page-foot stack">
          {foldedError !== undefined && <Failure message={foldedError} />}
          <Outcome report={action.report} />
          <div className="row wrap">
            <Button look="primary" type="submit" isPending={action.pending}>
              Save
            </Button>
            <Button onPress={() => save(true)}>Test connection</Button>
            <Button
              look="quiet"
              onPress={() => {
                if (server) showServer(server.id);
                else place.set(null);
              }}
            >
              Cancel
            </Button>
            <span className="hint">Testing saves first.</span>
          </div>
        </div>
      </Form>
    </Page>
  );
}
