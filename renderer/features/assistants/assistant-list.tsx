import { useCallback, useEffect } from 'react';
import type { AppState } from '../../../main/contract/views.ts';
import { useRequest } from '../../state/queries.ts';
import { Collapsible } from '../../ui/layout.tsx';
import { Failure } from '../../ui/notice.tsx';
import { CopyableCommand } from '../guide/copyable-command.tsx';
import { AssistantRow } from './assistant-row.tsx';

/** The known assistants, each with its set-up, and the ways to do it by hand. */
export function AssistantList({ state }: { state: AppState }) {
  const { data, error, refetch } = useRequest('listAssistants', {});
  const refresh = useCallback(() => void refetch(), [refetch]);
  // The files belong to other programs, and may have changed while the owner was there.
  useEffect(() => {
    window.addEventListener('focus', refresh);
    return () => window.removeEventListener('focus', refresh);
  }, [refresh]);

  return (
    <>
      {error !== null && <Failure message={error} onRetry={refresh} />}
      {data && (
        <ul className="box assistant-list" aria-label="Assistants to set up">
          {data.assistants.map((assistant) => (
            <AssistantRow
              key={assistant.id}
              assistant={assistant}
              isConnected={state.clients.some(({ name }) => name === assistant.name)}
              onChanged={refresh}
            />
          ))}
        </ul>
      )}
      {navigator.userAgent.includes('Windows') && (
        <p className="hint">Claude Code inside WSL is listed here while its WSL window is open.</p>
      )}
      <p className="hint">Or set Claude Code up from a terminal:</p>
      <CopyableCommand command={state.connectCommand} />
      {data && (
        <Collapsible label="Another assistant">
          <p className="hint">
            Any assistant that speaks MCP can use Gatehouse. Add this to its MCP settings:
          </p>
          <CopyableCommand command={data.snippet} label="Copy the snippet" />
        </Collapsible>
      )}
    </>
  );
}
