import { isAbsolute } from 'node:path';
import { hinted } from '../../../contract/effects.ts';
import type { Server } from '../../../contract/settings.ts';
import { DEFAULT_RULES } from '../../core/access/default-rules.ts';
import { decide, needsConsent } from '../../core/plans/decide.ts';
import type { Scope } from '../../core/plans/plan.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import type { ServerDeps } from './deps.ts';
import { editServer } from './requests.ts';

function outcomeAt({ level, allowances }: Server, scope: Scope): string {
  const decision = decide(scope, level);
  if (decision === 'refuse') return 'It is refused, because this server is at Look only.';
  const mayBeAllowed = allowances.length > 0 && scope.hazards.length === 0;
  if (decision === 'ask')
    return `You approve it here first${mayBeAllowed ? ', unless "Always allow" covers it' : ''}.`;
  return needsConsent(scope)
    ? 'It runs once Claude Code has asked you. From other assistants, you approve it here.'
    : 'It runs without asking.';
}

export const ruleRequests = (deps: ServerDeps) =>
  ({
    readRules: () => ({ text: deps.rules.general(), defaultText: DEFAULT_RULES }),
    saveGeneralRules({ text }) {
      deps.rules.save(text);
      for (const server of deps.servers.all) deps.grants.voidPlans(server);
    },
    async saveServerRules({ serverId, rules, patterns }) {
      await editServer(deps, serverId, () => ({ rules, patterns }));
    },
    async setVariableNames({ serverId, names }) {
      await editServer(deps, serverId, () => ({ variableNames: [...new Set(names)] }));
    },
    tryCommand({ serverId, command, patterns }) {
      const server = { ...deps.servers.get(serverId), patterns };
      const { verdict, why, effects, hazards, forbiddenBy } = deps.judgeOn(server).trialOfCall(command);
      if (forbiddenBy !== undefined)
        return { verdict: 'never', why, effects, outcome: 'It is refused at every level.' };
      const scope = { effects: verdict === 'inspect' ? [] : hinted('unknown', effects), hazards };
      return { verdict, why, effects, outcome: outcomeAt(server, scope) };
    },
    async setLocalFolders({ folders }) {
      const relative = folders.find((folder) => !isAbsolute(folder));
      if (relative !== undefined) throw new Error(`"${relative}" is not a full path.`);
      await deps.servers.edit(() => ({ localFolders: [...new Set(folders)] }));
    },
  }) satisfies Partial<Handlers>;
