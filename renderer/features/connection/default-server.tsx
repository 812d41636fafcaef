import { Star, StarOff } from 'lucide-react';
import { change } from '../../state/engine.ts';
import type { ServerProps } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { ReportNotice } from '../../ui/notice.tsx';

export function DefaultServer({ state, server }: ServerProps) {
  const action = useAction();
  const isDefault = state.defaultServerId === server.id;
  const toggle = () => change('setDefaultServer', { serverId: isDefault ? null : server.id });
  return (
    <section className="box">
      <div className="stack">
        <div className="row">
          <div className="grow">
            <strong>{isDefault ? 'This is the default' : 'Not the default'}</strong>
            <p className="hint">A call that names no server goes to the default one, if that is let in.</p>
          </div>
          <Button icon={isDefault ? StarOff : Star} onPress={() => action.run(toggle)}>
            {isDefault ? 'Clear default' : 'Make default'}
          </Button>
        </div>
        <ReportNotice report={action.report} />
      </div>
    </section>
  );
}
