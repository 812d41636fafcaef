import { join, posix } from 'node:path';
import type { BridgeParams, LocalEntry } from '../../contract/link.ts';
import { Refusal } from '../../contract/refusal.ts';
import { tools, type Arguments } from '../../contract/tools.ts';
import type { FileEntry } from '../../contract/views.ts';
import { readThrough, shouldCompress } from '../files/archive.ts';
import { fetchByTar, fetchEach, fetchFile, suspectLines } from '../files/download.ts';
import { hashing } from '../files/hashing.ts';
import { excluding, listWhole } from '../files/listing.ts';
import { writeLocal, type LocalFiles } from '../files/local.ts';
import { locate, requireEntry, type Place } from '../files/locate.ts';
import { decodeStart } from '../files/text.ts';
import type { Outcome } from '../jobs/job.ts';
import { DIFF_BYTES, maskOf } from './diffs.ts';
import { planNothing } from './file-plan.ts';
import { secretPathWarnings } from './judging.ts';
import { leftOutText } from './save-folder.ts';
import { noteSeen } from './seen.ts';
import { tool, type Planning } from './tool.ts';

type Request = Arguments<'remote_load'>;
type Destination = BridgeParams<'local/startWrite'>;

interface Transfer {
  warnings: string[];
  run(local: LocalFiles): Promise<Outcome>;
}

/** A bridge that goes after it was told to put the copy in place may or may not have done so. */
async function carryOut({ caller }: Planning, transfer: Transfer): Promise<Outcome> {
  const finishing = { asked: false };
  const finish: LocalFiles['local/finish'] = (params) => {
    finishing.asked = !caller.gone.aborted;
    return caller.local['local/finish'](params);
  };
  try {
    return await transfer.run({ ...caller.local, 'local/finish': finish });
  } catch (error) {
    if (!finishing.asked || !caller.gone.aborted) throw error;
    const note = 'The assistant disconnected while the copy was put in place. Look at local_path.';
    return { status: 'outcome_unknown', headers: { note } };
  }
}

/** The readable runs in binary data. Noise, taken for text, spells `pw=` sooner or later. */
const wordsIn = (bytes: Buffer) =>
  bytes
    .toString('latin1')
    .match(/[ -~\t\r\n]{16,}/g)
    ?.join('\n');

function secretContentWarnings(planning: Planning, path: string, text: string | undefined): string[] {
  return text && maskOf(planning, text).count > 0 ? [`${path} holds what look like secrets.`] : [];
}

function folderContentWarnings(
  planning: Planning,
  folder: string,
  exclude: string[],
  suspects: Map<string, string> | undefined,
): string[] {
  if (!suspects) return [`${folder} holds too much text to search for secrets.`];
  const isExcluded = excluding(exclude);
  const warnings: string[] = [];
  for (const [name, lines] of suspects) {
    if (warnings.length === 10) break;
    if (isExcluded(name)) continue;
    // The search finds a key's first line, but not always its body.
    if (/-----BEGIN [A-Z ]*PRIVATE KEY/.test(lines))
      warnings.push(`${posix.join(folder, name)} holds a private key.`);
    else warnings.push(...secretContentWarnings(planning, posix.join(folder, name), lines));
  }
  return warnings;
}

function fileTransfer(planning: Planning, place: Place, destination: Destination): Transfer {
  const { job, remote, loads, server } = planning;
  const text = place.head && (decodeStart(place.head, server.encoding)?.text ?? wordsIn(place.head));
  const byPath = secretPathWarnings(planning, [place.asked, place.path]);
  return {
    warnings: byPath.length > 0 ? byPath : secretContentWarnings(planning, place.path, text),
    async run(local) {
      const size = place.entry?.size ?? 0;
      const count = job.countBytes(size);
      const fresh = place.whole && job.record.approvedBy !== 'owner' ? place.head : undefined;
      async function* counted() {
        for await (const chunk of fresh ? [fresh] : fetchFile(remote, place.path, size)) {
          count(chunk.length);
          yield chunk;
        }
      }
      let sha256 = '';
      async function* hashed() {
        sha256 = yield* hashing(counted(), size);
      }
      const { bytes } = await writeLocal(local, destination, hashed());
      noteSeen(planning, place.path, sha256);
      loads.remember(server.id, [{ remotePath: place.path, localPath: destination.path, sha256 }]);
      return {
        status: 'done',
        headers: { path: place.path, local_path: destination.path, bytes, sha256 },
        text: 'Loaded.',
      };
    },
  };
}

async function folderTransfer(
  planning: Planning,
  args: Request,
  place: Place,
  destination: Destination,
): Promise<Transfer> {
  const { job, remote, loads, server } = planning;
  const { exclude } = destination;
  const { programs } = remote.facts;
  const [entries, suspects] = await Promise.all([
    listWhole(remote, place.path, exclude),
    suspectLines(remote, place.path, exclude),
  ]);
  const files = entries.filter((entry) => entry.kind === 'file');
  const compress =
    programs.has('tar') && programs.has('gzip') && shouldCompress(args.compression ?? 'auto', files);
  const byPath = secretPathWarnings(
    planning,
    files.map((file) => posix.join(place.path, file.name)),
  );
  const isExcluded = excluding(exclude);
  return {
    warnings: byPath.length > 0 ? byPath : folderContentWarnings(planning, place.path, exclude, suspects),
    async run(local) {
      const count = job.countBytes(files.reduce((sum, file) => sum + file.size, 0));
      const byTar = programs.has('tar');
      const archive = byTar
        ? fetchByTar(remote, place.path, exclude, compress)
        : fetchEach(remote, place.path, entries, await planning.scratch(), count);
      const copies: Parameters<typeof loads.remember>[1] = [];
      const passing = readThrough(archive, {
        content: (_entry, chunk) => count(byTar ? chunk.length : 0),
        done: ({ entry, name, sha256 }) => {
          if (entry.type !== 'File' || isExcluded(name)) return;
          copies.push({
            remotePath: posix.join(place.path, name),
            localPath: join(destination.path, name),
            sha256,
          });
        },
      });
      const report = await writeLocal(local, destination, passing);
      loads.remember(server.id, copies);
      const headers = {
        path: place.path,
        local_path: destination.path,
        files: report.files,
        bytes: report.bytes,
      };
      const text = planning.jobs.mask(`Loaded.${leftOutText(report.leftOut)}`);
      return { status: 'done', headers: { ...headers, compression: compress ? 'gzip' : 'none' }, text };
    },
  };
}

function destinationOf(planning: Planning, args: Request, local: LocalEntry, entry: FileEntry): Destination {
  const kind = entry.kind === 'folder' ? 'folder' : 'file';
  if (local.kind !== 'missing' && local.kind !== kind) {
    throw new Refusal(
      'invalid_arguments',
      `${local.path} is a ${local.kind}, and ${args.remote_path} is a ${kind}. local_path is the name that the copy gets.`,
    );
  }
  return {
    path: local.path,
    ownerFolders: planning.servers.localFolders,
    kind,
    replace: args.if_exists === 'replace',
    exclude: args.exclude ?? [],
    preserveTimes: args.preserve_times ?? kind === 'folder',
    mode: parseInt(entry.mode, 8),
    mtimeMs: entry.mtimeMs,
  };
}

export const remoteLoad = tool(tools.remote_load, (args) => ({
  summary: `${args.remote_path} → ${args.local_path}`,
  target: { name: args.server },
  sudo: args.sudo ?? false,
  waitSeconds: args.wait_s,
  async prepare(planning) {
    const { caller, servers, remote } = planning;
    const local = await caller.local['local/describe']({
      path: args.local_path,
      ownerFolders: servers.localFolders,
    });
    if (local.kind !== 'missing' && args.if_exists === 'error') {
      throw new Refusal(
        'conflict',
        `${local.path} exists already, and if_exists is "error". Nothing was written.`,
      );
    }
    if (local.kind !== 'missing' && args.if_exists === 'skip') {
      return planNothing(
        planning,
        [],
        { local_path: local.path, skipped: 'yes' },
        'It exists already and was left alone.',
      );
    }
    const place = await locate(remote, args.remote_path, { bytes: DIFF_BYTES });
    const destination = destinationOf(planning, args, local, requireEntry(place, remote));
    const transfer =
      destination.kind === 'folder'
        ? await folderTransfer(planning, args, place, destination)
        : fileTransfer(planning, place, destination);
    return {
      changes: false,
      mustAsk: transfer.warnings.length > 0,
      card: {
        title: `Download ${place.path}`,
        sudo: remote.access.sudo,
        reason: null,
        sections: [],
        effects: [
          `copies ${place.path} to ${local.path} on this computer, where the assistant can read it unmasked`,
        ],
        warnings: transfer.warnings,
        undo: null,
      },
      run: () => carryOut(planning, transfer),
    };
  },
}));
