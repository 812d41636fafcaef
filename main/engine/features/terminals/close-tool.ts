import { Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { writeLocal } from '../../core/access/local-files.ts';
import type { Job } from '../../core/jobs/job.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { Action } from '../../core/pipeline/tool.ts';
import { planOf } from '../../core/plans/plan.ts';
import {
  historyOf,
  noSuchTerminal,
  targetOf,
  type TerminalContext,
  type TerminalToolDeps,
} from './access.ts';

const LAST_LINES = '-20';
const PAGE_NOTE = /\[[\d,]+ more characters?\. Go on with [^\n]*\]\n$/;

async function* pagesOf({ output, text }: Job): AsyncIterable<Buffer> {
  if (!output) yield Buffer.from(text);
  for (let since = 0; output;) {
    const { body, cursor, headers } = await output.read({ mode: 'full', since });
    yield Buffer.from(headers.more ? body.replace(PAGE_NOTE, '') : body);
    if (!headers.more) return;
    since = cursor;
  }
}

/** Closes only what is the caller's own, and says what it did. */
async function closeIfOwn({ terminals, caller, server }: TerminalContext, name: string): Promise<string> {
  const terminal = terminals.named(name);
  if (!terminal?.transcript?.isOpen) {
    if (terminal?.openedBy) terminal.remove('');
    return 'It was closed already.';
  }
  if (terminal.holder && terminal.holder !== caller)
    throw new Refusal('denied', `Another assistant holds the lease on ${name}, so it stays open.`);
  if (terminal.openedBy === null || terminal.lastInput?.by === 'owner') {
    if (terminal.holder) terminal.revokeLease();
    terminal.backend.commit();
    return "It is the owner's, so it stays open. You hold no lease on it now.";
  }
  if (server.level === 'look_only' && terminal.backend.shell?.running !== false)
    return 'At "Look only" a terminal in which something may be running stays open.';
  terminal.remove('The assistant closed it.');
  await terminal.ending;
  return 'It is closed.';
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    /** `transcriptPath` is a new local file for its whole history. */
    close_terminal: { name: string; transcriptPath: string | undefined };
  }
}

const TRANSCRIPT_FILE = {
  kind: 'file',
  replace: false,
  preserveTimes: false,
  mode: 0o600,
  mtimeMs: 0,
} as const;

export const closeKind = (deps: TerminalToolDeps): OperationKind<'close_terminal'> => ({
  describe: ({ params }) => ({ title: `Close ${params.name}`, sections: [], change: null }),
  async apply({ params: { name, transcriptPath: path } }, context) {
    const history = historyOf(deps, name);
    if (!history) throw noSuchTerminal(name);
    const note = await closeIfOwn({ ...deps, ...context }, name);
    if (path !== undefined) {
      const file = { ...TRANSCRIPT_FILE, path, exclude: [], ownerFolders: deps.servers.localFolders };
      await writeLocal(context.caller.local, file, pagesOf(history));
    }
    const last = await history.output?.read({ mode: 'auto', lines: LAST_LINES });
    return {
      status: 'done',
      headers: { terminal: name.trim(), transcript: path, note },
      text: last?.body ?? history.text,
    };
  },
});

export const terminalClose = (deps: TerminalToolDeps, args: Arguments<'terminal_close'>): Action => ({
  kind: 'action',
  summary: args.terminal,
  target: targetOf(deps, args.terminal),
  plain: true,
  async plan({ caller, server }) {
    const path = args.transcript_path;
    const local =
      path === undefined
        ? undefined
        : await caller.local['local/describe']({ path, ownerFolders: deps.servers.localFolders });
    if (local && local.kind !== 'missing')
      throw new Refusal(
        'conflict',
        `${local.path} exists already. Nothing was closed or written; choose a new name.`,
      );
    const params = { name: args.terminal, transcriptPath: local?.path };
    return planOf({
      kind: 'close_terminal',
      serverId: server.id,
      params,
      accounts: [],
      effects: [],
      hazards: [],
    });
  },
});
