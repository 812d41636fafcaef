import { KeyRound } from 'lucide-react';
import { useState } from 'react';
import { secretName } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { Badge, PageSection } from '../../ui/layout.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { SecretInput } from '../../ui/secret-input.tsx';

export function NamedSecrets({ server: { id: serverId, secretNames, held } }: { server: ServerView }) {
  const [name, setName] = useState('');
  const [value, setValue] = useState('');
  const [forgetting, setForgetting] = useState<string | null>(null);
  const action = useAction();
  const nameError = name.trim() ? secretName.safeParse(name.trim()).error?.issues[0]?.message : undefined;

  async function store(): Promise<void> {
    await change('setNamedSecret', { serverId, name: name.trim(), value });
    setName('');
    setValue('');
  }

  return (
    <PageSection
      title="Named secrets"
      about="The assistant can pass one to a command without seeing it. Each use waits for your yes."
    >
      {secretNames.length > 0 && (
        <ul className="box-list" aria-label="Secrets">
          {secretNames.map((each) => (
            <li key={each}>
              <KeyRound />
              <code className="grow">{`\${secret:${each}}`}</code>
              {!held.named.includes(each) && <Badge tint="warning">Enter it again</Badge>}
              <Button variant="quiet" aria-label={`Forget ${each}`} onPress={() => setForgetting(each)}>
                Forget
              </Button>
            </li>
          ))}
        </ul>
      )}
      {forgetting !== null && (
        <Confirm
          verb="Forget it"
          onAnswer={(yes) => {
            setForgetting(null);
            if (yes) action.run(() => change('setNamedSecret', { serverId, name: forgetting, value: null }));
          }}
        >
          Forget {forgetting}? Its value cannot be brought back.
        </Confirm>
      )}
      <Form className="new-secret" onSubmit={() => action.run(store)}>
        <Field
          label="Secret name"
          placeholder="DB_PASSWORD"
          mono
          error={nameError}
          value={name}
          onChange={setName}
        />
        <SecretInput label="Secret value" value={value} onChange={setValue}>
          <Button type="submit" isDisabled={!name.trim() || !value || nameError !== undefined}>
            {secretNames.includes(name.trim()) ? 'Replace secret' : 'Add secret'}
          </Button>
        </SecretInput>
      </Form>
      <ReportNotice report={action.report} />
    </PageSection>
  );
}
