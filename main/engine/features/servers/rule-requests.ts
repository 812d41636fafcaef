import { isAbsolute } from 'node:path';
import { DEFAULT_RULES } from '../../core/access/default-rules.ts';
import { decide, type Decision } from '../../core/plans/decide.ts';
import { patternsOf } from '../../core/plans/judge.ts';
import type { Handlers, Parts } from '../../core/window/handlers.ts';
import { editServer } from './requests.ts';

const OUTCOMES: Record<Decision, string> = {
  run: 'It runs without asking.',
  client_confirmed: 'It runs once Claude Code has asked you. From other assistants, you approve it here.',
  ask: 'You approve it here first.',
  refuse: 'It is refused, because this server is at Look only.',
};

export const ruleRequests = (parts: Parts) =>
  ({
    readRules: () => ({ text: parts.rules.general(), defaultText: DEFAULT_RULES }),
    saveGeneralRules({ text }) {
      parts.rules.save(text);
      for (const server of parts.servers.all) parts.grants.voidPlans(server);
    },
    async saveServerRules({ serverId, rules, patterns }) {
      await editServer(parts, serverId, () => ({ rules, patterns }));
    },
    tryCommand({ serverId, command, patterns }) {
      const trial = patternsOf({ ...parts.servers.get(serverId), patterns }, parts);
      const { verdict, why, effects, warnings, forbiddenBy } = parts.policy.judge(command, {
        patterns: trial,
      });
      if (forbiddenBy !== undefined)
        return { verdict: 'never', why, effects, outcome: 'It is refused at every level.' };
      const decision = decide(parts.servers.get(serverId).level, {
        changes: verdict !== 'inspect',
        mustAsk: warnings.length > 0,
      });
      return { verdict, why, effects, outcome: OUTCOMES[decision] };
    },
    async setLocalFolders({ folders }) {
      const relative = folders.find((folder) => !isAbsolute(folder));
      if (relative !== undefined) throw new Error(`"${relative}" is not a full path.`);
      await parts.servers.edit(() => ({ localFolders: [...new Set(folders)] }));
    },
  }) satisfies Partial<Handlers>;
