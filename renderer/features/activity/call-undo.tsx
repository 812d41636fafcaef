import { Undo2 } from 'lucide-react';
import { useState } from 'react';
import { ask } from '../../state/engine.ts';
import { useRequest } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Confirm } from '../../ui/confirm.tsx';
import { Outcome } from '../../ui/notice.tsx';
import { asCode } from '../../ui/revealed.tsx';
import { changeStates } from '../files/change-states.ts';
import { SteadyButton } from '../waiting/steady-button.tsx';

/** Undo on a call's change: the button, what came of it, and the change's state. Null is a call without one. */
export function useUndo(change: string | null) {
  const action = useAction(`undo ${change ?? ''}`);
  const [asking, setAsking] = useState(false);
  const { data } = useRequest(
    'readChange',
    change === null ? null : { change },
    ({ event }) => event === 'changes',
  );
  if (change === null || !data) return { button: null, outcome: null, state: null };
  const undo = () => action.runAndReport(() => ask('undoChange', { change }));
  return {
    state: changeStates[data.state][1],
    button: data.canUndo && (
      <SteadyButton
        icon={Undo2}
        isPending={action.pending}
        onPress={() => (data.undoCommand === null ? undo() : setAsking(true))}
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
            Undo runs {asCode(data.undoCommand)} on the server. Gatehouse cannot tell whether that reverses
            everything, or removes more.
          </Confirm>
        )}
        <Outcome report={action.report} onDismiss={action.dismiss} />
      </>
    ),
  };
}
