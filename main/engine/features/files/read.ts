import { limits } from '../../../contract/limits.ts';
import { Refusal, type Headers } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { FileEntry } from '../../../contract/views.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { Action, JobContext } from '../../core/pipeline/tool.ts';
import { accountsOf } from '../../core/plans/judge.ts';
import { planOf } from '../../core/plans/plan.ts';
import type { FileContext, FileDeps } from './context.ts';
import { maskOf } from './diffs.ts';
import { noteRead } from './read-hashes.ts';
import { list } from './server/listing.ts';
import { locate, requireEntry, type ResolvedPath } from './server/locate.ts';
import { readRange } from './server/range.ts';
import { sha256 } from './server/snapshot.ts';
import { decodeFile, decodeStart } from './text/encoding.ts';

type Request = Arguments<'remote_read'>;

const PAGE_LINES = 2000;
const PAGE_CHARACTERS = 40_000;
/** Lines read before a range of a large file, so that a range which starts inside a key is still masked. */
const LEAD_LINES = 200;

const timeOf = (entry: FileEntry) => new Date(entry.mtimeMs).toISOString().replace(/\.\d+/, '');
const firstOf = (args: Request) => Math.max(args.offset ?? 1, 1);

/** `lines` start at the line asked for. */
function page(
  lines: string[],
  total: number,
  args: Request,
  unit: 'lines' | 'entries',
): { headers: Headers; text: string } {
  const first = firstOf(args);
  if (first > Math.max(total, 1))
    throw new Refusal('invalid_arguments', `offset is ${first}, but there are only ${total} ${unit}.`);
  const shown: string[] = [];
  let room = PAGE_CHARACTERS;
  for (const line of lines.slice(0, args.limit ?? PAGE_LINES)) {
    if (line.length > room && shown.length > 0) break;
    shown.push(
      line.length > room
        ? `${line.slice(0, room)}\n[The rest of this line is left out. Use remote_load.]\n`
        : line,
    );
    room -= line.length;
  }
  const last = first + shown.length - 1;
  const more = last < total ? `${total - last} more ${unit}: read on with offset ${last + 1}` : undefined;
  return {
    headers: { [unit]: total === 0 ? 0 : `${first}-${last} of ${total}`, left_out: more },
    text: shown.join(''),
  };
}

const linesOf = (text: string) =>
  text
    .replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n')
    .match(/[^\n]*\n|[^\n]+/g) ?? [];

async function readFile(context: FileContext, args: Request, resolved: ResolvedPath, head: Buffer) {
  const { server, remote, masker } = context;
  const first = firstOf(args);
  const from = resolved.whole ? 1 : Math.max(1, first - LEAD_LINES);
  const range = resolved.whole
    ? undefined
    : await readRange(
        remote,
        resolved.path,
        from,
        first - from + Math.min(args.limit ?? PAGE_LINES, PAGE_CHARACTERS) + LEAD_LINES,
      );
  const hash = range?.sha256 ?? sha256(head);
  const isText = resolved.whole || decodeStart(head.subarray(0, 65_536), server.encoding) !== undefined;
  const file = isText
    ? range
      ? decodeStart(range.bytes, server.encoding)
      : decodeFile(head, server.encoding)
    : undefined;
  noteRead(context, resolved.path, hash);
  if (!file)
    return {
      headers: { sha256: hash, binary: 'yes' },
      text: 'This is a binary file. Get it with remote_load.',
    };

  masker.learn(server.id, file.text, resolved.path);
  const masked = maskOf(context, file.text);
  const lines = linesOf(masked.text);
  if (range && lines.length <= first - from && first <= range.lines) {
    throw new Refusal('limit_exceeded', 'The lines there are too long to read by range. Use remote_load.');
  }
  const { headers, text } = page(lines.slice(first - from), range?.lines ?? lines.length, args, 'lines');
  const traits = {
    encoding: file.encoding === 'utf-8' ? undefined : file.encoding,
    line_ends: file.text.includes('\r\n') ? 'crlf' : undefined,
    masked: masked.count || undefined,
  };
  return { headers: { sha256: hash, ...traits, ...headers }, text };
}

async function readFolder({ remote, masker }: FileContext, args: Request, resolved: ResolvedPath) {
  const options = { recursive: args.recursive ?? false, hidden: args.hidden ?? false };
  const { entries, truncated, errors } = await list(remote, resolved.path, options);
  const lines = entries
    .slice(firstOf(args) - 1)
    .slice(0, args.limit ?? PAGE_LINES)
    .map((entry) => {
      const name =
        entry.kind === 'folder'
          ? `${entry.name}/`
          : entry.target === null
            ? entry.name
            : `${entry.name} -> ${entry.target}`;
      return `${entry.kind} ${entry.mode} ${oneLine(entry.owner)} ${entry.size} ${timeOf(entry)} ${oneLine(name)}\n`;
    });
  const { headers, text } = page(lines, entries.length, args, 'entries');
  const notes = [
    lines.length > 0 && 'Columns: type, mode, owner, bytes, modified, name.',
    truncated && `Only ${entries.length} entries were taken; read its folders one by one.`,
    errors && `Not all could be listed: ${errors.slice(0, 300)}`,
    !options.hidden && 'Names that start with a dot are left out; set hidden to see them.',
  ];
  return {
    headers: { ...headers, note: notes.filter(Boolean).join(' ') || undefined },
    text: masker.mask(text),
  };
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    read_file: { args: Request; found: ResolvedPath };
  }
}

const find = ({ remote }: JobContext, { path }: Request) => locate(remote, path, { bytes: limits.editBytes });

export const readKind = (deps: FileDeps): OperationKind<'read_file'> => ({
  describe: ({ params: { found } }) => ({ title: `Read ${found.path}`, sections: [], change: null }),
  async apply({ params: { args, found } }, given) {
    const context = { ...deps, ...given };
    // What was read for the plan is stale if the owner had to be asked.
    const resolved = context.job.record.approvedBy === 'owner' ? await find(context, args) : found;
    if (resolved.path !== found.path)
      throw new Refusal('conflict', `${found.asked} leads elsewhere now. Read it again.`);
    const entry = requireEntry(resolved, context.remote);
    const { headers, text } = await (resolved.head
      ? readFile(context, args, resolved, resolved.head)
      : readFolder(context, args, resolved));
    const details = {
      path: resolved.path,
      via_link: resolved.asked === resolved.path ? undefined : resolved.asked,
      type: entry.kind,
      size: resolved.head ? (resolved.whole ? resolved.head.length : entry.size) : undefined,
      mode: entry.mode,
      owner: entry.owner,
      modified: timeOf(entry),
    };
    return { status: 'done', headers: { ...details, ...headers }, text };
  },
});

export const readAction = (args: Request): Action => ({
  kind: 'action',
  overSftp: true,
  summary: args.path,
  target: { name: args.server },
  sudo: args.sudo,
  async plan(context) {
    const found = await find(context, args);
    if (!found.entry) noteRead(context, found.path, undefined);
    const isFile = requireEntry(found, context.remote).kind === 'file';
    return planOf({
      kind: 'read_file',
      serverId: context.server.id,
      params: { args, found },
      accounts: accountsOf(args),
      effects: [{ kind: 'show_file', path: found.path }],
      hazards: isFile ? context.judge.secretFiles([found.asked, found.path]) : [],
    });
  },
});
