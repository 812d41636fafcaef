import type { Handlers, Parts } from './parts.ts';

const notYet = (): never => {
  throw new Error('This is not built yet.');
};

export const historyRequests = ({ servers, history }: Parts) =>
  ({
    async savePreferences(preferences) {
      await servers.edit(() => ({ preferences }));
      await history.tidy();
    },
    searchCalls: notYet,
    exportHistory: notYet,
    historySize: notYet,
    clearHistory: notYet,
  }) satisfies Partial<Handlers>;
