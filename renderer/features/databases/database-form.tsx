import { useState } from 'react';
import {
  DATABASE_PORTS,
  databaseKind,
  databaseKindNames,
  isSameDatabaseAccount,
} from '../../../main/contract/settings.ts';
import { change } from '../../state/engine.ts';
import type { ServerProps } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { Collapsible, Page } from '../../ui/layout.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { SecretInput } from '../../ui/secret-input.tsx';
import { Select } from '../../ui/select.tsx';
import { KeychainNotice } from '../settings/keychain-notice.tsx';
import { checkDraft, DEFAULT_ADDRESS, formOf, splitAddress, type Draft, type TextField } from './draft.ts';
import { storeDraft, updateTab } from './tab-state.ts';

/** What happens if the password is left empty. */
function passwordWords({ databases, held }: ServerProps['server'], draft: Draft) {
  const { found, databaseId } = draft;
  const stored = databases.find(({ id }) => id === databaseId && held.databases.includes(id));
  const known = found?.hasPassword ? found.form : stored;
  if (!known) return { hint: 'The assistant never sees it.' };
  if (!isSameDatabaseAccount(known, formOf(draft)))
    return { hint: 'Enter it again. The known one is only used for the same user at the same place.' };
  return found
    ? { placeholder: 'Found', hint: `Leave it empty to use the one from ${found.source}.` }
    : { placeholder: 'Stored', hint: 'Leave it empty to keep the stored one.' };
}

interface Props extends ServerProps {
  draft: Draft;
  onSaved: (databaseId: string) => void;
}

export function DatabaseFormPage({ state, server, draft, onSaved }: Props) {
  const serverId = server.id;
  const [submitted, setSubmitted] = useState(false);
  const action = useAction();
  const others = server.databases.filter(({ id }) => id !== draft.databaseId).map(({ name }) => name);
  const checked = checkDraft(draft, others);
  const errors = submitted && !action.pending ? checked.errors : {};
  const bind = (field: TextField) => ({
    value: draft[field],
    error: errors[field],
    onChange: (value: string) => storeDraft(serverId, { ...draft, [field]: value }),
  });

  function save(): void {
    const { form } = checked;
    setSubmitted(true);
    if (!form || action.pending) return;
    action.run(async () => {
      const { databaseId } = await change('saveDatabase', {
        serverId,
        databaseId: draft.databaseId,
        form,
        password: draft.password || undefined,
        found: draft.found?.id,
      });
      onSaved(databaseId);
      updateTab(serverId, { chosen: databaseId, finding: false });
      storeDraft(serverId, undefined);
    });
  }

  return (
    <Page>
      <Form className="stack database-form" onSubmit={save}>
        <h2>{draft.databaseId === null ? 'New database' : 'Edit the database'}</h2>
        <div className="halves">
          <Field
            label="Name"
            hint="What you and the assistant call it."
            placeholder="shop"
            autoFocus
            {...bind('name')}
          />
          <Select
            label="Kind"
            options={databaseKind.options.map((kind) => [kind, databaseKindNames[kind]])}
            value={draft.kind}
            onChange={(kind) => storeDraft(serverId, { ...draft, kind })}
          />
        </div>
        <div className="address-and-port">
          <Field
            label="Address"
            hint={`As the server sees it: ${DEFAULT_ADDRESS} is the server itself. A socket’s path works too.`}
            onBlur={() => updateTab(serverId, { draft: splitAddress(draft) })}
            {...bind('address')}
          />
          <Field
            label="Port"
            inputMode="numeric"
            placeholder={String(DATABASE_PORTS[draft.kind])}
            {...bind('port')}
          />
        </div>
        <div className="halves">
          <Field label="User" hint="The database’s account, not the server’s." {...bind('user')} />
          <SecretInput label="Password" {...passwordWords(server, draft)} {...bind('password')} />
        </div>
        <Field label="Database" hint="As your site’s settings name it." {...bind('database')} />
        <KeychainNotice problem={state.keychainProblem} />
        <Collapsible
          label="More options"
          about="A container, or another account"
          open={draft.container !== '' || draft.account !== ''}
          mustOpen={(errors.container ?? errors.account) !== undefined}
        >
          <div className="halves">
            <Field
              label="Container"
              hint="If it runs in Docker or Podman. The address is then as the container sees it."
              {...bind('container')}
            />
            <Field
              label="Open it as this account of the server"
              hint="Such as root or postgres, for a socket or container that is closed to others."
              {...bind('account')}
            />
          </div>
        </Collapsible>
        <div className="page-footer stack">
          <ReportNotice report={action.report} />
          <div className="row">
            <Button variant="primary" type="submit" isPending={action.pending}>
              Save
            </Button>
            <Button variant="quiet" onPress={() => storeDraft(serverId, undefined)}>
              Cancel
            </Button>
          </div>
        </div>
      </Form>
    </Page>
  );
}
