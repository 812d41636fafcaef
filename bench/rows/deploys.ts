import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bench } from '../bench.ts';
import { openGatehouse, requireDone } from '../gatehouse.ts';
import { openOpenSsh } from '../openssh.ts';
import { times } from '../report.ts';
import { hashOfTree, writeTree } from '../samples.ts';
import { run } from '../site.ts';
import { interleave, Sample, timed } from '../timing.ts';

const FILES = 3000;
const ROUNDS = { rounds: 5, warmUps: 1 };

/** A site of its own for each trial, on both sides. `edit` gives its chosen local files new content. */
async function prepareSite({ site, lifetime }: Bench, project: string, changed: number) {
  const { home, uid, gid } = site.server;
  const [local, around] = [site.folder(lifetime, project), site.folder(lifetime, home)];
  const remote = join(around, 'site');
  writeTree(local, FILES);
  await run('cp', ['-R', local, remote]);
  await run('chown', ['-R', `${uid}:${gid}`, around]);
  const names = readdirSync(local, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.php'))
    .sort()
    .filter((_, index) => index % (FILES / changed) === 0);
  let version = 0;
  async function edit() {
    version++;
    for (const path of names.map((name) => join(local, name)))
      writeFileSync(path, readFileSync(path, 'utf8').replace(/^.*/, `<?php // version ${version}`));
    await run('sync', ['--file-system', local]);
  }
  return {
    local,
    remote,
    edit,
    backups: () => join(around, `backup-${version}`),
    verify: () => assert.equal(hashOfTree(remote), hashOfTree(local), `${remote} differs from its source.`),
    /** A rename sets a file's ctime, so this is the time from the first new file to the last. */
    mixedMs() {
      const moments = names.map((name) => statSync(join(remote, name)).ctimeMs);
      return Math.max(...moments) - Math.min(...moments);
    },
  };
}

async function deploy(bench: Bench, changed: number, speed: number): Promise<void> {
  const { site, lifetime, report } = bench;
  const gatehouse = await openGatehouse(site, lifetime);
  await gatehouse.addServer('web', site.distant);
  const { shared } = await openOpenSsh(site, lifetime, site.distant);
  const prepare = () => prepareSite(bench, gatehouse.project, changed);
  const [own, other] = [await prepare(), await prepare()];
  const [undos, ourMix, theirMix] = [new Sample(), new Sample(), new Sample()];

  let change: string | undefined;
  const upload = gatehouse.profiled(() =>
    timed(
      () => gatehouse.call('remote_save', { local_path: own.local, remote_path: own.remote }),
      (answer) => {
        requireDone(answer);
        assert.equal(answer.headers.replaced, String(changed));
        change = answer.headers.change;
      },
    ),
  );
  const undo = gatehouse.profiled(() => timed(() => gatehouse.call('remote_undo', { change }), requireDone));
  const original = hashOfTree(own.remote);
  let [ourRounds, theirRounds] = [0, 0];
  async function uploadAndUndo() {
    await own.edit();
    const ms = await upload.trial();
    own.verify();
    const mixed = own.mixedMs();
    await run('sync', ['--file-system', own.remote]);
    const undoMs = await undo.trial();
    assert.equal(hashOfTree(own.remote), original, 'The undo did not bring the old site back.');
    if (++ourRounds <= ROUNDS.warmUps) return ms;
    ourMix.add(mixed);
    undos.add(undoMs);
    return ms;
  }
  async function synchronise() {
    await other.edit();
    const options = ['-cb', `--backup-dir=${other.backups()}`];
    const ms = await timed(() => shared.rsync('up', other.local, other.remote, options), other.verify);
    if (++theirRounds > ROUNDS.warmUps) theirMix.add(other.mixedMs());
    return ms;
  }
  const [ours, theirs] = await interleave(ROUNDS, [uploadAndUndo, synchronise]);

  const work = `3,000 files, ${changed === FILES ? 'all' : changed} changed, ${site.distant.name}`;
  report.profile(work, upload.profile());
  report.profile(`${work}: its undo`, undo.profile());
  report.row({
    work,
    target: `${speed}× \`rsync -acb\` with ControlMaster`,
    gatehouse: String(ours),
    beside: `\`rsync -acb\` ${String(theirs)}`,
    ratio: `${times(theirs.median / ours.median)} as fast`,
    met: theirs.median >= speed * ours.median,
  });
  report.row({
    work: `${work}: its undo`,
    target: 'no slower than the upload',
    gatehouse: String(undos),
    ratio: `${times(ours.median / undos.median)} as fast`,
    met: undos.median <= ours.median,
  });
  report.row({
    work: `${work}: the site is mixed for`,
    target: 'under a second',
    gatehouse: String(ourMix),
    beside: `\`rsync -acb\` ${String(theirMix)}`,
    met: ourMix.median < 1000,
  });
}

export const smallDeploy = (bench: Bench) => deploy(bench, 25, 1);

export const wholeDeploy = (bench: Bench) => deploy(bench, FILES, 0.7);
