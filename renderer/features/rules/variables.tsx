import { Variable } from 'lucide-react';
import { useState } from 'react';
import { variableName } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { PageSection } from '../../ui/layout.tsx';
import { ReportNotice } from '../../ui/notice.tsx';

export function Variables({ server: { id: serverId, variableNames } }: { server: ServerView }) {
  const [typed, setTyped] = useState('');
  const action = useAction();
  const name = typed.trim();
  const error = name ? variableName.safeParse(name).error?.issues[0]?.message : undefined;
  const save = async (names: string[]) => {
    await change('setVariableNames', { serverId, names });
  };

  async function addTyped(): Promise<void> {
    await save([...variableNames, name]);
    setTyped('');
  }

  return (
    <PageSection
      title="Variables from this computer"
      about="If you start the assistant with a token in an environment variable, list the variable's name here. The assistant can then have its value typed in a terminal on this server. Each use waits for your yes. Do not list the assistant's own API key. Changes here apply at once."
    >
      {variableNames.length > 0 && (
        <ul className="box-list" aria-label="Variables">
          {variableNames.map((each) => (
            <li key={each}>
              <Variable />
              <code className="grow">{`\${env:${each}}`}</code>
              <Button
                variant="quiet"
                aria-label={`Remove ${each}`}
                isDisabled={action.pending}
                onPress={() => action.run(() => save(variableNames.filter((other) => other !== each)))}
              >
                Remove
              </Button>
            </li>
          ))}
        </ul>
      )}
      <Form onSubmit={() => action.run(addTyped)}>
        <Field
          label="Variable"
          placeholder="DEPLOY_TOKEN"
          mono
          error={error}
          value={typed}
          onChange={setTyped}
        >
          <Button type="submit" isDisabled={!name || error !== undefined}>
            Add variable
          </Button>
        </Field>
      </Form>
      <ReportNotice report={action.report} />
    </PageSection>
  );
}
