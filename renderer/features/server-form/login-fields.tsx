import { ask } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { Collapsible } from '../../ui/layout.tsx';
import { SecretInput } from '../../ui/secret-input.tsx';
import { Select } from '../../ui/select.tsx';
import type { Draft, Fields } from './draft.ts';

interface SecretProps {
  label: string;
  hint: string;
  held: boolean | undefined;
  /** Whether a held secret is known to outlast this run. */
  isStored?: boolean;
  /** Makes it a text area, which cannot be masked. */
  rows?: number;
  value: string | null;
  onChange: (value: string | null) => void;
}

function SecretField({ held, isStored = false, value, ...props }: SecretProps) {
  const kept = held && value !== null;
  const placeholder = kept
    ? `${isStored ? 'Stored' : 'Entered before'}. Leave empty to keep it.`
    : held
      ? 'Will be forgotten when you save.'
      : '';
  const Input = props.rows ? Field : SecretInput;
  return (
    <Input
      {...props}
      mono={props.rows !== undefined}
      spellCheck="false"
      value={value ?? ''}
      placeholder={placeholder}
    >
      {kept && <Button onPress={() => props.onChange(null)}>Forget</Button>}
    </Input>
  );
}

function KeyFileField({ label, hint, bind }: Pick<Fields, 'bind'> & { label: string; hint: string }) {
  const action = useAction();
  const field = bind('keyFile');
  async function choose(): Promise<void> {
    const keyFile = await ask('pickPath', { kind: 'file' });
    if (keyFile !== null) field.onChange(keyFile);
  }
  return (
    <Field
      {...field}
      label={label}
      hint={hint}
      placeholder="~/.ssh/id_ed25519"
      error={field.error ?? action.report?.message}
    >
      <Button onPress={() => action.run(choose)}>Choose…</Button>
    </Field>
  );
}

const logins: [Draft['login'], string][] = [
  ['password', 'A password'],
  ['key', 'A key file'],
  ['pasted_key', 'A pasted key'],
  ['agent', 'The SSH agent'],
];

export function LoginFields({
  draft: { login },
  bind,
  held,
  hasKeychain,
}: Fields & { hasKeychain: boolean }) {
  const storageHint = `${hasKeychain ? "Kept in this computer's keychain. " : ''}The assistant never sees it.`;
  return (
    <>
      <Select label="Log in with" options={logins} {...bind('login')} />
      {login === 'password' && (
        <SecretField
          label="Password"
          hint={storageHint}
          isStored={hasKeychain}
          held={held?.password}
          {...bind('password')}
        />
      )}
      {login === 'key' && <KeyFileField label="Key file" hint="The private key." bind={bind} />}
      {login === 'pasted_key' && (
        <SecretField
          label="Private key"
          hint={`All of it, in OpenSSH, PEM or PuTTY format. ${storageHint}`}
          rows={4}
          isStored={hasKeychain}
          held={held?.pastedKey}
          {...bind('pastedKey')}
        />
      )}
      {login === 'agent' && (
        <>
          <KeyFileField
            label="Preferred key file"
            hint="Optional. It is offered first, which helps when the agent holds many keys."
            bind={bind}
          />
          <Field
            label="Agent socket"
            hint="Optional. Without it, Gatehouse looks for the agent by itself."
            {...bind('agentSocket')}
          />
        </>
      )}
      {login !== 'password' && (
        <SecretField
          label="Passphrase"
          hint={
            login === 'agent'
              ? 'Only for a key file that has one and is not in the agent.'
              : 'Only if the key has one.'
          }
          isStored={hasKeychain}
          held={held?.passphrase}
          {...bind('passphrase')}
        />
      )}
    </>
  );
}

const waysToRoot: [Draft['rootBy'], string][] = [
  ['auto', 'sudo, or doas if the server has only that'],
  ['sudo', 'sudo'],
  ['doas', 'doas'],
  ['su', "su, with root's password"],
];

export function MoreOptions({ draft, bind, held }: Fields) {
  return (
    <Collapsible label="More options">
      {draft.login !== 'password' && (
        <SecretField
          label="Password after the key"
          hint="Only for a server that wants both a key and a password."
          held={held?.password}
          {...bind('passwordWithKey')}
        />
      )}
      <Select label="Become root with" options={waysToRoot} {...bind('rootBy')} />
      {draft.rootBy === 'su' ? (
        <SecretField
          key="root"
          label="Root's password"
          hint="Not the one that you log in with. Without it, Gatehouse asks you when it needs it."
          held={held?.rootPassword}
          {...bind('rootPassword')}
        />
      ) : (
        <SecretField
          key="own"
          label={`Password for ${draft.rootBy === 'doas' ? 'doas' : 'sudo'}`}
          hint="For work as root. Without it, Gatehouse asks you when it needs one."
          held={held?.sudoPassword}
          {...bind('sudoPassword')}
        />
      )}
      <Field
        label="Text encoding"
        hint="Of what commands print, such as utf-8, cp1251 or gb18030."
        placeholder="utf-8"
        {...bind('encoding')}
      />
    </Collapsible>
  );
}
