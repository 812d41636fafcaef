import { useState } from 'react';
import type { AppState, ServerView } from '../../../main/contract/views.ts';
import { connectionTest, testConnection } from '../../state/connection-test.ts';
import { ask, change } from '../../state/engine.ts';
import { place, showServer } from '../../state/place.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { More, Page } from '../../ui/layout.tsx';
import { Notice, Outcome } from '../../ui/notice.tsx';
import { KeychainNotice } from '../settings/keychain-notice.tsx';
import { checkDraft, draftOf, hasMoved, type Draft, type SecretKind } from './draft.ts';

interface SecretProps {
  label: string;
  hint: string;
  held: boolean;
  value: string | null;
  onChange: (value: string | null) => void;
}

function SecretField({ held, value, ...props }: SecretProps) {
  const kept = held && value !== null;
  const placeholder = kept
    ? 'Stored. Leave empty to keep it.'
    : held
      ? 'Will be forgotten when you save.'
      : '';
  return (
    <Field {...props} type="password" value={value ?? ''} placeholder={placeholder}>
      {kept && <Button onPress={() => props.onChange(null)}>Forget</Button>}
    </Field>
  );
}

export function ServerFormPage({ state, server }: { state: AppState; server: ServerView | null }) {
  const [draft, setDraft] = useState(() => draftOf(server));
  const [submitted, setSubmitted] = useState(false);
  const action = useAction();
  const { request, errors } = checkDraft(draft, server?.id ?? null);
  const moved = server !== null && hasMoved(draft, server);
  const held = server?.held;
  const losesSecrets =
    moved && held && (held.password || held.passphrase || held.sudoPassword || held.named.length > 0);

  const edit = (part: Partial<Draft>) => {
    setDraft((before) => ({ ...before, ...part }));
  };
  const bind = <Key extends keyof Draft>(key: Key) => ({
    value: draft[key],
    error: submitted ? errors?.[key] : undefined,
    onChange: (value: Draft[Key]) => {
      edit({ [key]: value });
    },
  });
  const bindSecret = (kind: SecretKind) => ({ ...bind(kind), held: !moved && held?.[kind] === true });

  function save(thenTest: boolean): void {
    setSubmitted(true);
    if (!request || action.pending) return;
    action.run(async () => {
      const { serverId } = await change('saveServer', request);
      connectionTest(serverId).set(null);
      showServer(serverId);
      if (thenTest) await testConnection(serverId);
    });
  }

  async function chooseKeyFile(): Promise<void> {
    const keyFile = await ask('pickPath', { kind: 'file' });
    if (keyFile !== null) edit({ keyFile });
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
        <Field
          label="Name"
          hint="What you and the assistant call it."
          placeholder="shop"
          autoFocus
          {...bind('name')}
        />
        <div className="address-and-port">
          <Field label="Address" placeholder="shop.example.com" {...bind('address')} />
          <Field label="Port" inputMode="numeric" placeholder="22" {...bind('port')} />
        </div>
        <Field label="User" hint="The account on the server, such as root or ubuntu." {...bind('user')} />
        {losesSecrets && (
          <Notice tone="warning">
            You changed the address, port or user. Stored secrets are only sent to the login that they were
            entered for, so enter them again.
          </Notice>
        )}
        <Choice
          kind="checkbox"
          label="Log in with a key"
          checked={draft.login === 'key'}
          onChange={(key) => edit({ login: key ? 'key' : 'password' })}
        />
        {draft.login === 'key' ? (
          <>
            <Field
              label="Key file"
              placeholder="~/.ssh/id_ed25519"
              hint="The private key."
              {...bind('keyFile')}
            >
              <Button onPress={() => action.run(chooseKeyFile)}>Choose…</Button>
            </Field>
            <SecretField label="Passphrase" hint="Only if the key has one." {...bindSecret('passphrase')} />
          </>
        ) : (
          <SecretField
            label="Password"
            hint={`${state.keychainProblem === null ? "Kept in this computer's keychain. " : ''}The assistant never sees it.`}
            {...bindSecret('password')}
          />
        )}
        <KeychainNotice problem={state.keychainProblem} />
        <More label="More options">
          <SecretField
            label="Password for sudo"
            hint="For work as root. Without it, Gatehouse asks you when it needs one."
            {...bindSecret('sudoPassword')}
          />
          <Field
            label="Text encoding"
            hint="Of what commands print, such as utf-8, cp1251 or gb18030."
            placeholder="utf-8"
            {...bind('encoding')}
          />
        </More>
        <Outcome report={action.report} />
        <div className="row">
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
      </Form>
    </Page>
  );
}
