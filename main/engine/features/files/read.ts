import { limits } from '../../../contract/limits.ts';
import { Refusal, type Headers } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import type { FileEntry } from '../../../contract/views.ts';
import { list } from './server/listing.ts';
import { locate, requireEntry, type ResolvedPath } from './server/locate.ts';
import { readRange } from './server/range.ts';
import { sha256 } from './server/snapshot.ts';
import { decodeFile, decodeStart } from './server/text.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { maskOf } from './diffs.ts';
import { secretPathWarnings } from '../../core/plans/judge.ts';
import { noteRead } from './read-hashes.ts';
import { tool, type Planning } from '../../core/pipeline/tool.ts';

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

async function readFile(planning: Planning, args: Request, place: ResolvedPath, head: Buffer) {
  const { server, remote, masker } = planning;
  const first = firstOf(args);
  const from = place.whole ? 1 : Math.max(1, first - LEAD_LINES);
  const range = place.whole
    ? undefined
    : await readRange(
        remote,
        place.path,
        from,
        first - from + Math.min(args.limit ?? PAGE_LINES, PAGE_CHARACTERS) + LEAD_LINES,
      );
  const hash = range?.sha256 ?? sha256(head);
  const isText = place.whole || decodeStart(head.subarray(0, 65_536), server.encoding) !== undefined;
  const file = isText
    ? range
      ? decodeStart(range.bytes, server.encoding)
      : decodeFile(head, server.encoding)
    : undefined;
  noteRead(planning, place.path, hash);
  if (!file)
    return {
      headers: { sha256: hash, binary: 'yes' },
      text: 'This is a binary file. Get it with remote_load.',
    };

  masker.learn(server.id, file.text, place.path);
  const masked = maskOf(planning, file.text);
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

async function readFolder({ remote, jobs }: Planning, args: Request, place: ResolvedPath) {
  const options = { recursive: args.recursive ?? false, hidden: args.hidden ?? false };
  const { entries, truncated, trouble } = await list(remote, place.path, options);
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
    trouble && `Not all could be listed: ${trouble.slice(0, 300)}`,
    !options.hidden && 'Names that start with a dot are left out; set hidden to see them.',
  ];
  return {
    headers: { ...headers, note: notes.filter(Boolean).join(' ') || undefined },
    text: jobs.mask(text),
  };
}

export const remoteRead = tool(tools.remote_read, (args) => ({
  summary: args.path,
  target: { name: args.server },
  sudo: args.sudo ?? false,
  async prepare(planning) {
    const { remote } = planning;
    const find = () => locate(remote, args.path, { bytes: limits.editBytes });
    const found = await find();
    if (!found.entry) noteRead(planning, found.path, undefined);
    const isFile = requireEntry(found, remote).kind === 'file';
    const warnings = isFile ? secretPathWarnings(planning, [found.asked, found.path]) : [];
    return {
      changes: false,
      mustAsk: warnings.length > 0,
      card: {
        title: `Read ${found.path}`,
        sudo: remote.access.sudo,
        reason: null,
        sections: [],
        effects: [`shows ${found.path} to the assistant, with the secrets that Gatehouse recognises masked`],
        warnings,
        undo: null,
      },
      async run(): Promise<Outcome> {
        // What was read for the plan is stale if the owner had to be asked.
        const place = warnings.length > 0 ? await find() : found;
        if (place.path !== found.path)
          throw new Refusal('conflict', `${found.asked} leads elsewhere now. Read it again.`);
        const entry = requireEntry(place, remote);
        const { headers, text } = await (place.head
          ? readFile(planning, args, place, place.head)
          : readFolder(planning, args, place));
        const details = {
          path: place.path,
          via_link: place.asked === place.path ? undefined : place.asked,
          type: entry.kind,
          size: place.head ? (place.whole ? place.head.length : entry.size) : undefined,
          mode: entry.mode,
          owner: entry.owner,
          modified: timeOf(entry),
        };
        return { status: 'done', headers: { ...details, ...headers }, text };
      },
    };
  },
}));
