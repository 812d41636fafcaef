import { useState } from 'react';
import type { ServerView } from '../../../main/contract/views.ts';
import type { OwnerAnswer } from '../../../main/contract/window.ts';
import { useRequest } from '../../state/queries.ts';
import { Field } from '../../ui/field.tsx';
import { Badge, type Tint } from '../../ui/layout.tsx';
import { Failure } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { Effects } from '../waiting/plan.tsx';

const verdicts: Record<OwnerAnswer<'tryCommand'>['verdict'], [Tint, string]> = {
  inspect: ['good', 'Only looks'],
  ask: ['accent', 'Needs a yes'],
  tripwire: ['warning', 'Dangerous'],
  never: ['bad', 'Never allowed'],
};

function Verdict({ verdict, why, effects, outcome }: OwnerAnswer<'tryCommand'>) {
  const [tint, words] = verdicts[verdict];
  return (
    <div className="box" role="status">
      <div className="stack">
        <p>
          <Badge tint={tint}>{words}</Badge> <strong>{outcome}</strong>
        </p>
        <p className="hint">
          <SafeText text={why} />
        </p>
        {effects.length > 0 && <Effects effects={effects} />}
      </div>
    </div>
  );
}

export function TryCommand({ serverId, patterns }: { serverId: string; patterns: ServerView['patterns'] }) {
  const [command, setCommand] = useState('');
  const { data, error } = useRequest('tryCommand', command.trim() ? { serverId, command, patterns } : null);
  return (
    <>
      <Field
        label="Try a command"
        hint="Shows how it would be treated, with the patterns as typed above. Nothing runs."
        placeholder="systemctl restart nginx"
        mono
        value={command}
        onChange={setCommand}
      />
      {error !== null && <Failure message={error} />}
      {data && <Verdict {...data} />}
    </>
  );
}
