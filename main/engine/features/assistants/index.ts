/** An assistant's session, and putting Gatehouse into an assistant's own settings. */
import type { EngineOptions } from '../../../contract/desktop.ts';
import type { Feature } from '../../core/feature.ts';
import { AssistantSetUp } from './clients/set-up.ts';
import { acceptRules, remoteStatus, type StatusDeps } from './status-tool.ts';

export function assistantsFeature(deps: StatusDeps & { options: EngineOptions }) {
  const setUp = new AssistantSetUp(deps.options);
  return {
    tools: { remote_status: () => remoteStatus(deps), session_rules_accept: acceptRules },
    requests: {
      async listAssistants() {
        if (process.platform === 'win32') await setUp.lookIntoWsl();
        return setUp.list();
      },
      previewSetUp: ({ assistant, action }) => setUp.preview(assistant, action),
      applySetUp: ({ assistant, action, id }) => setUp.apply(assistant, action, id),
      undoSetUp: ({ assistant }) => setUp.undo(assistant),
    },
  } satisfies Feature;
}
