/** Uploads and downloads of what the owner has picked or dropped. */
import { join, parse, posix, resolve } from 'node:path';
import type { FileReport, Place } from '../../../../contract/file-manager.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { OwnerParams } from '../../../../contract/window.ts';
import { counted } from '../../../../contract/words.ts';
import { describeResolved, type Bounds } from '../../../../local-files/bounds.ts';
import { entryAt, resolveOnDisk } from '../../../../local-files/real-path.ts';
import { Transfers } from '../../../../local-files/transfers.ts';
import type { LocalFiles } from '../../../core/access/local-files.ts';
import type { Job } from '../../../core/jobs/job.ts';
import { someOf } from '../load-operation.ts';
import { reportOfJob, type OwnerDeps } from './access.ts';

/** Nothing is out of the owner's bounds. A path that must be new is looked at again just before it is written. */
const ownersBounds = (mustBeNew: boolean): Bounds => ({
  allows: () => true,
  whyForbidden: () => undefined,
  whyLinkIsForbidden: () => undefined,
  whyResolvedIsForbidden: () => undefined,
  describe(given) {
    const entry = describeResolved(given, resolveOnDisk(resolve(given)));
    if (!mustBeNew || entry.kind === 'missing') return entry;
    throw new Refusal('conflict', `${given} appeared on this computer meanwhile, and was left alone.`);
  },
});

interface Transfer {
  done: string;
  mustBeNew?: boolean;
  run: (local: LocalFiles) => Promise<Job>;
}

async function transfer(deps: OwnerDeps, place: Place, { done, mustBeNew = false, run }: Transfer) {
  const transfers = new Transfers(() => Promise.resolve(ownersBounds(mustBeNew)));
  const local = transfers.inProcess();
  const leftOut = new Set<string>();
  const job = await run({
    ...local,
    async 'local/startRead'(params) {
      const started = await local['local/startRead'](params);
      for (const line of started.manifest?.leftOut ?? []) leftOut.add(line);
      return started;
    },
    async 'local/finish'(params) {
      const report = await local['local/finish'](params);
      for (const line of report.leftOut) leftOut.add(line);
      return report;
    },
  }).finally(() => transfers.close());

  const report = reportOfJob(deps, place, job, done);
  const unverified = Number(job.record.headers.unverified ?? 0);
  const doubts = [
    ...(leftOut.size > 0 ? ['Left out:', ...someOf([...leftOut], 10)] : []),
    ...(unverified > 0
      ? [`${counted(unverified, 'file')} changed meanwhile, so the copy may be incomplete.`]
      : []),
  ];
  if (!report.ok || doubts.length === 0) return report;
  return { ...report, partly: true, message: [report.message, ...doubts].join('\n') };
}

export async function upload(
  deps: OwnerDeps,
  { localPath, replace, ...place }: OwnerParams<'upload'>,
): Promise<FileReport> {
  const { serverId, path, sudo } = place;
  const args = {
    remote_path: path,
    local_path: localPath,
    sudo,
    ...(!replace && { if_exists: 'error' as const }),
  };
  return transfer(deps, place, {
    done: `Uploaded ${path}.`,
    run: (local) => deps.pipeline.runForOwner(serverId, 'remote_save', args, local),
  });
}

/** The name comes from a server, so it does not get to choose the folder. */
function freePathIn(folder: string, remotePath: string): string {
  const given = posix.basename(remotePath).replace(/^\.{0,2}$/, 'server');
  const wanted = process.platform === 'win32' ? given.replace(/[\\<>:"|?*]|[. ]$/g, '_') : given;
  const { name, ext } = parse(wanted);
  let path = join(folder, wanted);
  for (let number = 2; entryAt(path); number++) path = join(folder, `${name} (${number})${ext}`);
  return path;
}

export async function download(
  deps: OwnerDeps,
  { localPath, into = false, ...place }: OwnerParams<'download'>,
): Promise<FileReport> {
  const { serverId, path, sudo } = place;
  const copy = into ? freePathIn(localPath, path) : localPath;
  return transfer(deps, place, {
    done: `Saved as ${copy}.`,
    // A dialog asks before it replaces a file, and never about what is in a folder.
    mustBeNew: into || entryAt(copy)?.isDirectory(),
    run: (local) =>
      deps.pipeline.runForOwner(
        serverId,
        'remote_load',
        { remote_path: path, local_path: copy, sudo },
        local,
      ),
  });
}
