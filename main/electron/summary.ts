/** The little of the engine's state that main acts on, and its words for the owner. */
import { isThisComputer, preferences, type Preferences } from '../contract/settings.ts';
import type { AppState } from '../contract/views.ts';
import { counted, plural } from '../contract/words.ts';

export interface Summary {
  /** The names of the servers whose switch is on. */
  letIn: string[];
  /** Approvals, suggestions and questions for the owner. */
  waiting: number;
  jobs: number;
  terminals: number;
  preferences: Preferences;
}

export const NO_ENGINE: Summary = {
  letIn: [],
  waiting: 0,
  jobs: 0,
  terminals: 0,
  preferences: preferences.parse({}),
};

export function summaryOf(state: AppState): Summary {
  const hostKeys = state.servers.filter(({ hostKeyQuestion }) => hostKeyQuestion !== null);
  return {
    letIn: state.servers
      .filter(({ letIn }) => letIn)
      .map((server) => (isThisComputer(server) ? 'this computer' : server.name)),
    waiting: state.approvals.length + state.proposals.length + state.prompts.length + hostKeys.length,
    jobs: state.running.filter(({ status, tool }) => status === 'running' && tool !== 'terminal').length,
    terminals: state.terminals.filter(({ kind, ended }) => kind === 'shell' && ended === null).length,
    preferences: state.preferences,
  };
}

const countedWithVerb = (count: number, noun: string) =>
  `${counted(count, noun)} ${plural(count, 'is', 'are')}`;

export function accessInWords({ letIn }: Summary): string {
  if (letIn.length === 0) return 'No assistant is let in';
  return `The assistant may work on ${letIn.length > 3 ? `${letIn.length} servers` : letIn.join(', ')}`;
}

/** Each of these is empty when there is nothing to say. */
export const waitingInWords = ({ waiting }: Summary) =>
  waiting > 0 ? [`${countedWithVerb(waiting, 'request')} waiting for you`] : [];
export const jobsInWords = ({ jobs }: Summary) =>
  jobs > 0 ? [`${countedWithVerb(jobs, 'job')} still running`] : [];
export const terminalsInWords = ({ terminals }: Summary) =>
  terminals > 0 ? [`${countedWithVerb(terminals, 'terminal')} open`] : [];
