import { Undo2 } from 'lucide-react';
import { useState } from 'react';
import { ask } from '../../state/engine.ts';
import { useRequest } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Confirm } from '../../ui/confirm.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { asCode } from '../../ui/safe-text.tsx';
import { changeStates } from '../files/change-states.ts';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';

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
      <ClickGuardButton
        icon={Undo2}
        isPending={action.pending}
        onPress={() => (data.undoCommand === null ? undo() : setAsking(true))}
      >
        Undo
      </ClickGuardButton>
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
        <ReportNotice report={action.report} onDismiss={action.dismiss} />
      </>
    ),
  };
}
