import { useState } from 'react';
import type { PromptView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { showTerminal } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { SteadyButton } from './steady-button.tsx';

/** It never takes the focus: keys that were meant for another field must not be sent to a server. */
export function PromptCard({ prompt, hasKeychain }: { prompt: PromptView; hasKeychain: boolean }) {
  const { serverId, terminalId, login } = prompt;
  const [typed, setTyped] = useState('');
  const [remember, setRemember] = useState(false);
  const action = useAction();
  const answer = (value: string | null) => {
    action.run(() => change('answerPrompt', { id: prompt.id, value, remember }));
  };
  const isEmpty = typed === '' && !login;
  const submit = () => {
    if (!isEmpty && !action.pending) answer(typed);
  };
  return (
    <article className="card" aria-label="Secret needed">
      <Form onSubmit={submit}>
        <h3>
          <Revealed text={prompt.title} />
        </h3>
        <p>
          <Revealed text={prompt.text} />
        </p>
        <Field
          label={login?.label.trim() || (login ? 'Answer' : 'Password')}
          type={login?.visible ? 'text' : 'password'}
          value={typed}
          onChange={setTyped}
        />
        {terminalId === undefined && !login && (
          <Choice
            kind="checkbox"
            label={hasKeychain ? 'Remember it in the keychain' : 'Remember it until Gatehouse quits'}
            checked={remember}
            onChange={setRemember}
          />
        )}
        <Outcome report={action.report} />
        <div className="row end">
          {terminalId !== undefined && (
            <Button look="quiet" onPress={() => showTerminal(serverId, terminalId)}>
              Show the terminal
            </Button>
          )}
          <SteadyButton onPress={() => answer(null)}>Decline</SteadyButton>
          <SteadyButton look="primary" isDisabled={isEmpty} isPending={action.pending} onPress={submit}>
            Continue
          </SteadyButton>
        </div>
      </Form>
    </article>
  );
}
