import { Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { ReportNotice } from '../../ui/notice.tsx';

export function RemoveServer({ server }: { server: ServerView }) {
  const [asking, setAsking] = useState(false);
  const action = useAction();
  return (
    <div className="stack">
      {asking ? (
        <Confirm
          verb="Remove"
          onAnswer={(yes) => {
            setAsking(false);
            if (yes) action.run(() => change('removeServer', { serverId: server.id }));
          }}
        >
          <strong>Remove {server.name} from Gatehouse?</strong> Its secrets and rules are forgotten, and its
          changes can no longer be undone from here. Its history stays, under Settings.
        </Confirm>
      ) : (
        <Button variant="quiet" icon={Trash2} isPending={action.pending} onPress={() => setAsking(true)}>
          Remove server
        </Button>
      )}
      <ReportNotice report={action.report} />
    </div>
  );
}
