import { useCallback, useEffect, useState } from 'react';
import type { AppState } from '../../../main/contract/views.ts';
import { ask } from '../../state/engine.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { More } from '../../ui/layout.tsx';
import { Failure } from '../../ui/notice.tsx';
import { ConnectLine } from '../guide/connect-line.tsx';
import { AssistantRow } from './assistant-row.tsx';

/** The known assistants, each with its set-up, and the ways to do it by hand. */
export function AssistantList({ state }: { state: AppState }) {
  const [round, setRound] = useState({});
  const refresh = useCallback(() => setRound({}), []);
  const { value, error } = useAnswer(useCallback(() => ask('listAssistants', round), [round]));
  // The files belong to other programs, and may have changed while the owner was there.
  useEffect(() => {
    window.addEventListener('focus', refresh);
    return () => window.removeEventListener('focus', refresh);
  }, [refresh]);

  return (
    <>
      {error !== null && <Failure message={error} onRetry={refresh} />}
      {value && (
        <ul className="box assistant-list" aria-label="Assistants to set up">
          {value.assistants.map((assistant) => (
            <AssistantRow
              key={assistant.id}
              assistant={assistant}
              isConnected={state.clients.some(({ name }) => name === assistant.name)}
              onChanged={refresh}
            />
          ))}
        </ul>
      )}
      <p className="hint">Or set Claude Code up from a terminal:</p>
      <ConnectLine command={state.connectCommand} />
      {value && (
        <More label="Another assistant">
          <p className="hint">
            Any assistant that speaks MCP can use Gatehouse. Add this to its MCP settings:
          </p>
          <ConnectLine command={value.snippet} label="Copy the snippet" />
        </More>
      )}
    </>
  );
}
