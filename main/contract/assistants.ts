/** An assistant's session, and putting Gatehouse into its own settings. */
import { z } from 'zod';
import type { ToolDeclarations } from './declarations.ts';

export const assistantId = z.enum(['claude-code', 'claude-desktop', 'cursor', 'vscode', 'codex', 'windsurf']);
export type AssistantId = z.infer<typeof assistantId>;

/** Or Claude Code inside the WSL distribution of that name. */
const listedId = assistantId.or(z.templateLiteral(['wsl-', z.string()]));
export type ListedId = z.infer<typeof listedId>;

const setUpAction = z.enum(['add', 'remove']);
export type SetUpAction = z.infer<typeof setUpAction>;

const ofAssistant = z.object({ assistant: listedId });

export const assistantRequests = {
  listAssistants: z.object({}),
  previewSetUp: ofAssistant.extend({ action: setUpAction }),
  /** Refused unless the change is still the one that the preview with this `id` showed. */
  applySetUp: ofAssistant.extend({ action: setUpAction, id: z.string() }),
  /** Takes the last change back, and keeps what else has changed in the file since. */
  undoSetUp: ofAssistant,
};

export interface AssistantView {
  id: ListedId;
  name: string;
  /** With `~` for the home folder. */
  file: string;
  /** `not_found`: nothing shows that it is installed. `differs`: its entry starts another bridge. */
  state: 'not_found' | 'not_set_up' | 'set_up' | 'differs' | 'unreadable';
  /** Why the file is `unreadable`. */
  problem: string | null;
  canUndo: boolean;
}

export interface SetUpPreview {
  id: string;
  /** Where the bytes will go, which for a symbolic link is its target. */
  file: string;
  isNewFile: boolean;
  /** Only the text that goes and comes, each line signed. The rest of the file may hold secrets. */
  diff: string;
}

export interface AssistantAnswers {
  /** `snippet` is the JSON for any other client. */
  listAssistants: { assistants: AssistantView[]; snippet: string };
  previewSetUp: SetUpPreview;
  /** `copy` is where the file as it was is kept; null when there was none. */
  applySetUp: { copy: string | null };
}

export const assistantTools = {
  session_rules_accept: {
    title: 'Accept the rules',
    description:
      "Accept the owner's rules for this session. Read them first: remote_status shows them with their rules_id.",
    effect: 'app_state',
    role: 'report',
    verb: 'Accept the rules',
    shownSummary: () => '',
    arguments: z.strictObject({ rules_id: z.string() }),
  },
  remote_status: {
    title: 'Servers and jobs',
    description:
      "List the owner's servers, whether you are let in and at which level, named secrets, recent jobs and changes, and unfinished tasks. Start here. A call without server goes to the default one.",
    effect: 'reads',
    role: 'report',
    verb: 'List servers and jobs',
    arguments: z.strictObject({}),
  },
} as const satisfies ToolDeclarations;
