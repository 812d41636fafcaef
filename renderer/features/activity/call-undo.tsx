import { Undo2 } from 'lucide-react';
import { useCallback, useState } from 'react';
import { ask } from '../../state/engine.ts';
import { useLastingAction } from '../../state/use-action.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Confirm } from '../../ui/confirm.tsx';
import { Outcome } from '../../ui/notice.tsx';
import { asCode } from '../../ui/revealed.tsx';
import { changeStates } from '../files/change-states.ts';
import { SteadyButton } from '../waiting/steady-button.tsx';

/** Undo on a call's change: the button, what came of it, and the change's state. Null is a call without one. */
export function useUndo(change: string | null) {
  const action = useLastingAction(`undo ${change ?? ''}`);
  const [asking, setAsking] = useState(false);
  const { value } = useAnswer(
    useCallback(async () => (change === null ? null : ask('readChange', { change })), [change]),
    (news) => news.event === 'changes',
  );
  if (change === null || !value) return { button: null, outcome: null, state: null };
  const undo = () => action.runAndReport(() => ask('undoChange', { change }));
  return {
    state: changeStates[value.state][1],
    button: value.canUndo && (
      <SteadyButton
        icon={Undo2}
        isPending={action.pending}
        onPress={() => (value.undoCommand === null ? undo() : setAsking(true))}
      >
        Undo
      </SteadyButton>
    ),
    outcome: (
      <>
        {asking && (
          <Confirm
            verb="Run it"
            onAnswer={(yes) => {
              setAsking(false);
              if (yes) undo();
            }}
          >
            Undo runs {asCode(value.undoCommand)} on the server. Gatehouse cannot tell whether that reverses
            everything, or removes more.
          </Confirm>
        )}
        <Outcome report={action.report} onDismiss={action.dismiss} />
      </>
    ),
  };
}
