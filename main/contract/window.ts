/** The protocol between the window and the engine. The engine validates every request. */
import type { z } from 'zod';
import { assistantRequests, type AssistantAnswers } from './assistants.ts';
import { databaseRequests, type DatabaseAnswers } from './databases.ts';
import { none, type Report } from './declarations.ts';
import { fileRequests, type FileAnswers } from './file-manager.ts';
import { historyRequests, type HistoryAnswers } from './history.ts';
import { jobRequests, type JobAnswers } from './jobs.ts';
import { keptRequests, type KeptAnswers } from './kept.ts';
import { noteRequests, type NoteAnswers } from './notes.ts';
import { overviewRequests, type OverviewAnswers, type OverviewEvent } from './overview.ts';
import { planRequests } from './plans.ts';
import { recipeRequests, type RecipeAnswers } from './recipes.ts';
import { serverRequests, type ServerAnswers } from './servers.ts';
import { siteRequests, type SiteAnswers } from './sites.ts';
import { taskRequests, type TaskAnswers } from './tasks.ts';
import { terminalRequests, type TerminalAnswers, type TerminalEvent } from './terminals.ts';
import { tunnelRequests, type TunnelAnswers } from './tunnels.ts';
import { undoRequests, type UndoAnswers } from './undo.ts';
import type { AppState, CallView } from './views.ts';

export const ownerRequests = {
  state: none,
  ...serverRequests,
  ...overviewRequests,
  ...jobRequests,
  ...fileRequests,
  ...databaseRequests,
  ...undoRequests,
  ...keptRequests,
  ...siteRequests,
  ...noteRequests,
  ...tunnelRequests,
  ...terminalRequests,
  ...taskRequests,
  ...planRequests,
  ...historyRequests,
  ...recipeRequests,
  ...assistantRequests,
};

export type OwnerMethod = keyof typeof ownerRequests;
export type OwnerParams<Method extends OwnerMethod> = z.infer<(typeof ownerRequests)[Method]>;

export type { Report };

interface Answers
  extends
    ServerAnswers,
    OverviewAnswers,
    JobAnswers,
    FileAnswers,
    DatabaseAnswers,
    UndoAnswers,
    KeptAnswers,
    SiteAnswers,
    NoteAnswers,
    TunnelAnswers,
    TerminalAnswers,
    TaskAnswers,
    HistoryAnswers,
    RecipeAnswers,
    AssistantAnswers {
  state: AppState;
}
export type OwnerAnswer<Method extends OwnerMethod> = Method extends keyof Answers ? Answers[Method] : null;

export type OwnerEvent =
  | { event: 'state'; state: AppState }
  /** A call began or changed. While it runs, sent again as its output grows, a few times a second. */
  | { event: 'call'; call: CallView }
  | { event: 'changes'; serverId: string }
  /** A task began, or its status or notes changed. Its calls come as `call` events. */
  | { event: 'task'; task: string }
  | { event: 'recipes' }
  | { event: 'notes'; serverId: string }
  | OverviewEvent
  /** Entries were removed from the history: every list of calls and tasks is out of date. */
  | { event: 'history' }
  | TerminalEvent;

/** The one port that the preload script gives the page, as `window.gatehouse`. A failure's message is for the owner. */
export interface OwnerPort {
  request<Method extends OwnerMethod>(
    method: Method,
    params: OwnerParams<Method>,
  ): Promise<OwnerAnswer<Method>>;
  /** Returns the way to unsubscribe. */
  subscribe(listener: (event: OwnerEvent) => void): () => void;
}
