import { useState } from 'react';
import type { PromptView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { showTerminal } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';

/** It goes by itself once the key is touched. */
function TouchCard({ prompt, decline }: { prompt: PromptView; decline: () => void }) {
  return (
    <article className="card" aria-label="Security key needed">
      <div className="stack">
        <h3>{prompt.title}</h3>
        <p>
          <SafeText text={prompt.text} />
        </p>
        <div className="row end">
          <ClickGuardButton onPress={decline}>Decline</ClickGuardButton>
        </div>
      </div>
    </article>
  );
}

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
  if (login?.isTouch) return <TouchCard prompt={prompt} decline={() => answer(null)} />;
  return (
    <article className="card" aria-label="Secret needed">
      <Form onSubmit={submit}>
        <h3>
          <SafeText text={prompt.title} />
        </h3>
        <p>
          <SafeText text={prompt.text} />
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
        <ReportNotice report={action.report} />
        <div className="row end">
          {terminalId !== undefined && (
            <Button variant="quiet" onPress={() => showTerminal(serverId, terminalId)}>
              Show the terminal
            </Button>
          )}
          <ClickGuardButton onPress={() => answer(null)}>Decline</ClickGuardButton>
          <ClickGuardButton
            variant="primary"
            isDisabled={isEmpty}
            isPending={action.pending}
            onPress={submit}
          >
            Continue
          </ClickGuardButton>
        </div>
      </Form>
    </article>
  );
}
