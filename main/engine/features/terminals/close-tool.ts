import { Refusal } from '../../../contract/refusal.ts';
import { tools } from '../../../contract/tools.ts';
import { writeLocal } from '../../core/access/local-files.ts';
import type { Job } from '../../core/jobs/job.ts';
import { historyOf, noSuchTerminal, targetOf } from './access.ts';
import { tool, unasked, type Planning } from '../../core/pipeline/tool.ts';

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
async function letGo({ terminals, caller, server }: Planning, name: string): Promise<string> {
  const terminal = terminals.named(name);
  if (!terminal?.transcript?.isOpen) {
    if (terminal?.openedBy) terminals.remove(terminal, '');
    return 'It was closed already.';
  }
  if (terminal.holder && terminal.holder !== caller)
    throw new Refusal('denied', `Another assistant holds the lease on ${name}, so it stays open.`);
  if (terminal.openedBy === null || terminal.lastInput?.by === 'owner') {
    if (terminal.holder) terminal.takeBack();
    terminal.surface.commit();
    return "It is the owner's, so it stays open. You hold no lease on it now.";
  }
  if (server.level === 'look_only' && terminal.surface.shell?.running !== false)
    return 'At "Look only" a terminal in which something may be running stays open.';
  terminals.remove(terminal, 'The assistant closed it.');
  await terminal.ending;
  return 'It is closed.';
}

export const terminalClose = tool(tools.terminal_close, (args, services) => ({
  summary: args.terminal,
  target: targetOf(services, args.terminal),
  sudo: false,
  async prepare(planning) {
    const { caller, servers } = planning;
    const history = historyOf(services, args.terminal);
    if (!history) throw noSuchTerminal(args.terminal);
    const ownerFolders = servers.localFolders;
    const path = args.transcript_path;
    const local =
      path === undefined ? undefined : await caller.local['local/describe']({ path, ownerFolders });
    if (local && local.kind !== 'missing')
      throw new Refusal(
        'conflict',
        `${local.path} exists already. Nothing was closed or written; choose a new name.`,
      );
    return unasked(`Close ${args.terminal}`, async () => {
      const note = await letGo(planning, args.terminal);
      if (local) {
        const file = {
          kind: 'file' as const,
          replace: false,
          exclude: [],
          preserveTimes: false,
          mode: 0o600,
          mtimeMs: 0,
        };
        await writeLocal(caller.local, { ...file, path: local.path, ownerFolders }, pagesOf(history));
      }
      const last = await history.output?.read({ mode: 'auto', lines: LAST_LINES });
      const headers = { terminal: args.terminal.trim(), transcript: local?.path, note };
      return { status: 'done', headers, text: last?.body ?? history.text };
    });
  },
}));
