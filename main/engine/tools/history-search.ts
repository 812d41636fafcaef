import { Refusal } from '../../contract/refusal.ts';
import { tools } from '../../contract/tools.ts';
import { ANY_SERVER, tool } from './tool.ts';

export const historySearch = tool(tools.history_search, (args) => ({
  summary: args.query ?? '',
  target: ANY_SERVER,
  task: null,
  answer() {
    throw new Refusal('unavailable', 'The search is not built yet.');
  },
}));
