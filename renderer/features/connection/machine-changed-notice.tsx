import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Facts } from '../../ui/layout.tsx';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

const shown = (machineId: string) => (
  <code>
    <SafeText text={machineId} />
  </code>
);

/** A cloned or restored machine can keep its host key, so only its id gives it away. */
export function MachineChangedNotice({ server: { id, machineId, newMachineId } }: { server: ServerView }) {
  const action = useAction();
  if (newMachineId === null) return null;
  const accept = () => action.run(() => change('acceptMachine', { serverId: id }));
  return (
    <>
      <Notice tone="warning" action={<Button onPress={accept}>Accept this machine</Button>}>
        <strong>The machine id has changed.</strong> The server was reinstalled, or another machine answers at
        its address. Until you accept it, every change waits for your yes.
        <Facts facts={{ Before: shown(machineId), Now: shown(newMachineId) }} />
      </Notice>
      <ReportNotice report={action.report} />
    </>
  );
}
