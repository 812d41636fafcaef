import { useState } from 'react';
import { create } from 'zustand';
import { isThisComputer } from '../../../main/contract/settings.ts';
import type { AppState, ServerView } from '../../../main/contract/views.ts';
import { setConnectionTest, testConnection } from '../../state/connection-test.ts';
import { change } from '../../state/engine.ts';
import { navigate, showServer } from '../../state/navigation.ts';
import { acceptProposal } from '../../state/proposals.ts';
import { useUnsavedForms } from '../../state/unsaved.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { Page } from '../../ui/layout.tsx';
import { Failure, Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { KeychainNotice } from '../settings/keychain-notice.tsx';
import { checkDraft, draftOf, splitAddress, type Draft, type Fields } from './draft.ts';
import { LoginFields, MoreOptions } from './login-fields.tsx';
import { keptSecrets, SaveWarnings } from './save-warnings.tsx';
import { RouteFields } from './route-fields.tsx';

interface Props {
  state: AppState;
  server: ServerView | null;
  /** The job of the assistant's suggestion that fills the form in. */
  proposalJob: string | undefined;
}

/** By suggestion or server. A half-filled form outlasts a look at another page. It may hold a password. */
const useFormDrafts = create<Record<string, Draft | null>>(() => ({}));

const USER_HINT = 'The account on the server, such as root or ubuntu.';
const USER_WITH_AT_HINT =
  'All of this is sent as the user. If the part after @ is the server, remove it here.';

export function ServerFormPage({ state, server, proposalJob }: Props) {
  const proposal = state.proposals.find(({ job }) => job === proposalJob);
  const [initial] = useState(() => draftOf(server, proposal));
  const draftKey = `server ${proposalJob ?? server?.id ?? ''}`;
  const draft = useFormDrafts((drafts) => drafts[draftKey]) ?? initial;
  const latestDraft = () => useFormDrafts.getState()[draftKey];
  const hops = state.servers.filter((other) => other !== server && !isThisComputer(other));
  const [submitted, setSubmitted] = useState(false);
  const action = useAction();
  const checked = checkDraft(draft, server?.id ?? null, hops);
  const errors = submitted ? checked.errors : undefined;
  // These fields may be folded away, along with their own marks.
  const foldedError = errors?.jump ?? errors?.proxyCommand ?? errors?.encoding;

  function storeDraft(next: Draft | null): void {
    const edited = JSON.stringify(next) === JSON.stringify(initial) ? null : next;
    useFormDrafts.setState({ [draftKey]: edited });
    useUnsavedForms.setState({
      [draftKey]: edited && {
        message: server ? `Your edits of ${server.name} are not saved` : 'The new server is not saved',
        route: { page: 'form', serverId: server?.id ?? null, proposal: proposalJob },
      },
    });
  }
  const edit = (change: (before: Draft) => Draft) => storeDraft(change(latestDraft() ?? initial));
  const split = () => latestDraft() && edit((before) => splitAddress(before, hops));

  const bind: Fields['bind'] = (key) => ({
    value: draft[key],
    error: errors?.[key],
    onChange: (value) => {
      edit((before) => ({ ...before, [key]: value }));
    },
  });
  const fields = { draft, bind, held: server ? keptSecrets(server, draft) : undefined };

  function save(thenTest: boolean): void {
    const { request } = checked;
    setSubmitted(true);
    split();
    if (!request || action.pending) return;
    action.run(async () => {
      const { serverId } = await change('saveServer', request);
      setConnectionTest(serverId, null);
      showServer(serverId);
      storeDraft(null);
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
              <SafeText text={proposal.client} /> filled this in.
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
            onBlur={split}
            {...bind('address')}
          />
          <Field label="Port" inputMode="numeric" placeholder="22" {...bind('port')} />
        </div>
        <Field
          label="User"
          hint={draft.user.includes('@') ? USER_WITH_AT_HINT : USER_HINT}
          onBlur={split}
          {...bind('user')}
        />
        {server && <SaveWarnings server={server} draft={draft} />}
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
        <div className="page-footer stack">
          {foldedError !== undefined && <Failure message={foldedError} />}
          <ReportNotice report={action.report} />
          <div className="row wrap">
            <Button variant="primary" type="submit" isPending={action.pending}>
              Save
            </Button>
            <Button onPress={() => save(true)}>Test connection</Button>
            <Button
              variant="quiet"
              onPress={() => {
                storeDraft(null);
                if (server) showServer(server.id);
                else navigate(null);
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
