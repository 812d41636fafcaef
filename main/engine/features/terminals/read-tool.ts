import { Refusal, type Headers } from '../../../contract/refusal.ts';
import { formatResult } from '../../../contract/result.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Job } from '../../core/jobs/job.ts';
import { DEFAULT_WAIT_SECONDS } from '../../core/jobs/result.ts';
import type { Query } from '../../core/pipeline/tool.ts';
import { checkPattern, type ReadRequest } from '../../platform/output/index.ts';
import { Pattern } from '../../platform/output/read/pattern.ts';
import {
  historyOf,
  noSuchTerminal,
  readWithOpenLines,
  sizeOf,
  stateOf,
  targetOf,
  textOf,
  waitedHeaders,
  type TerminalToolDeps,
} from './access.ts';
import type { Terminal } from './live/terminal.ts';
import type { Transcript } from './live/transcript.ts';
import { waitFor, type Waited } from './live/waiting.ts';

type Request = Arguments<'terminal_read'>;
type View = NonNullable<Request['view']>;

const TAIL_LINES = 50;

function viewOf(args: Request): View {
  if (args.view) return args.view;
  if (args.pattern !== undefined || typeof args.lines === 'string') return 'history';
  if (args.lines !== undefined) return 'tail';
  return (args.since ?? args.until ?? args.quiet_ms ?? args.wait_s) === undefined ? 'screen' : 'new';
}

function requestOf(args: Request, view: View, inputCursor: number): ReadRequest {
  const wanted = args.lines ?? (view === 'tail' || view === 'screen' ? TAIL_LINES : undefined);
  return {
    mode: view === 'history' ? 'full' : 'auto',
    since: args.since ?? (view === 'new' ? inputCursor : undefined),
    lines: typeof wanted === 'number' ? `-${wanted}` : wanted,
    pattern: args.pattern,
    context: args.context,
  };
}

/** As grep prints them, numbered by their place on the screen. */
function searchScreen(lines: string[], source: string, context = 0) {
  const pattern = new Pattern(source);
  const hits = lines.map((line) => pattern.matchesLine(line.slice(0, pattern.chunkSize)));
  const shown = lines.flatMap((line, index) =>
    hits.slice(Math.max(0, index - context), index + context + 1).includes(true)
      ? [`${index + 1}${hits[index] ? ':' : '-'}${line}`]
      : [],
  );
  return { body: textOf(shown), matches: hits.filter(Boolean).length };
}

async function readLive(terminal: Terminal, transcript: Transcript, args: Request) {
  const view = viewOf(args);
  const { backend } = terminal;
  const { pattern, context } = args;
  backend.commit();
  if (view === 'screen' || (view === 'new' && backend.screenState().fullScreen)) {
    const lines = transcript.screen('top');
    const headers = { size: sizeOf(terminal), cursor: transcript.output.cursor };
    if (pattern === undefined) return { body: textOf(lines), headers };
    const { body, matches } = searchScreen(lines, pattern, context);
    return { body: body || '[No line matches]\n', headers: { ...headers, matches } };
  }
  const request = requestOf(args, view, transcript.inputCursor);
  if (pattern === undefined && typeof args.lines !== 'string')
    return readWithOpenLines(terminal, transcript, request);
  const open = pattern === undefined ? undefined : searchScreen(transcript.screen('fresh'), pattern, context);
  const { body, cursor, headers } = await transcript.output.read(request);
  if (!open?.matches || headers.more) return { body, headers: { ...headers, cursor } };
  const matches = typeof headers.matches === 'number' ? headers.matches + open.matches : headers.matches;
  return {
    body: `${headers.matches === 0 ? '' : body}[On the screen, not yet in the history]\n${open.body}`,
    headers: { ...headers, matches, cursor },
  };
}

async function readClosed(job: Job, args: Request) {
  if (!job.output) return { body: job.text, headers: {} };
  const view = viewOf(args);
  const { body, cursor, headers } = await job.output.read(
    requestOf(args, view === 'new' && args.since === undefined ? 'tail' : view, 0),
  );
  return { body, headers: { ...headers, cursor } };
}

async function wait(
  terminal: Terminal,
  transcript: Transcript,
  args: Request,
  signal: AbortSignal,
): Promise<Headers> {
  const until = [args.until ?? []].flat();
  const seconds = args.wait_s ?? ((args.until ?? args.quiet_ms) === undefined ? 0 : DEFAULT_WAIT_SECONDS);
  if (seconds === 0 && until.length === 0) return {};
  const { shell } = terminal.backend;
  const done = (waited: Waited | undefined) => waitedHeaders(terminal, waited, until);
  const isIdle = shell?.running === false && !shell.entered;
  if (isIdle && (args.until ?? args.quiet_ms) === undefined) return done({ endedBy: 'command_end' });
  terminal.backend.commit();
  const from = args.since === undefined ? 0 : transcript.answerFrom(0).next;
  for (const pattern of until) {
    if (args.since !== undefined && (await transcript.output.matches(pattern, args.since)))
      return done({ endedBy: 'until', matched: pattern });
  }
  const awaitsOwner = terminal.password.asking !== undefined;
  const waiting = {
    ...{ until, from, awaitsOwner, submitted: 0, quietMs: args.quiet_ms },
    before: shell && { ...shell },
    outlastsCommand: isIdle,
    interrupted: () => false,
  };
  const late = AbortSignal.timeout(Math.ceil(seconds * 1000));
  return done(await waitFor(terminal, transcript, waiting, AbortSignal.any([signal, late])));
}

export function terminalRead(deps: TerminalToolDeps, args: Request): Query {
  for (const pattern of [args.pattern ?? [], args.until ?? []].flat()) checkPattern(pattern);
  if (args.view === 'screen' && (args.since ?? args.lines) !== undefined)
    throw new Refusal(
      'invalid_arguments',
      'The view screen takes neither since nor lines. Use new, tail or history.',
    );
  return {
    kind: 'query',
    summary: args.terminal,
    target: targetOf(deps, args.terminal),
    async answer({ signal }) {
      const job = historyOf(deps, args.terminal);
      if (!job) throw noSuchTerminal(args.terminal);
      const terminal = deps.terminals.named(args.terminal);
      const transcript = terminal?.transcript;
      const first = { status: 'done', server: job.record.serverName ?? undefined };
      let waited: Headers = {};
      if (terminal && transcript?.isOpen) {
        await terminal.backend.refresh(signal);
        waited = await wait(terminal, transcript, args, signal);
        signal.throwIfAborted();
      }
      if (terminal && transcript?.isOpen) {
        const { exitCode, headers } = stateOf(deps, terminal, transcript);
        const { body, headers: counts } = await readLive(terminal, transcript, args);
        return formatResult(
          { ...first, ...headers, exit_code: exitCode ?? undefined, ...waited, ...counts },
          body,
        );
      }
      const { body, headers } = await readClosed(job, args);
      const {
        exitCode,
        headers: { note },
      } = job.record;
      const closed = {
        terminal: args.terminal.trim(),
        state: 'closed',
        exit_code: exitCode ?? undefined,
        note,
      };
      return formatResult({ ...first, ...closed, ...waited, ...headers }, body);
    },
  };
}
