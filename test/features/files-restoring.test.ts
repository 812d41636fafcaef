import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  readdirSync,
  rmdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { expectRefusal, fileWorld, modeOf, textOf, treeOf } from '../support/files.ts';
import { eventually } from '../support/scratch.ts';

const world = fileWorld();
const { call, done } = world;
const changes = () =>
  world.app.owner('listChanges', { serverId: world.app.serverId, before: null, limit: 2 });
const states = async () => (await changes()).map(({ state }) => state);
const inHome = (name: string) => join(world.server.home, name);

/** The server's `mv` and `sync` run the script in the file `hook`, where there is one, before their work. */
beforeAll(async () => {
  const wrapper = `#!/bin/sh\n[ ! -f ${inHome('hook')} ] || . ${inHome('hook')}\nexec "/usr/bin/\${0##*/}" "$@"\n`;
  writeFileSync(inHome('wrapper'), wrapper, { mode: 0o755 });
  await world.server.run(
    `mkdir -p /usr/local/bin; for name in mv sync; do cp ${inHome('wrapper')} /usr/local/bin/$name; done`,
  );
});

/** Holds the server at the first rename onto `path`, until it is told to go on. */
function holdAt(path: string) {
  const [hook, held] = [inHome('hook'), inHome('held')];
  rmSync(held, { force: true });
  writeFileSync(
    hook,
    `case "$*" in *' ${path}') : >${held}; while [ -f ${hook} ]; do sleep 0.02; done ;; esac\n`,
  );
  return {
    reached: () => eventually(() => expect(existsSync(held)).toBe(true)),
    goOn: () => rmSync(hook),
  };
}

const filesOf = (count: number, text: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${1000 + index}`, `${text} ${index}\n`]));

function site(count: number) {
  const { path } = world.remote();
  for (const [name, text] of Object.entries(filesOf(count, 'old'))) writeFileSync(join(path, name), text);
  execFileSync('chown', ['-R', `${world.server.uid}:${world.server.gid}`, path]);
  return path;
}

describe('a stop', () => {
  test('ends a folder upload partway and puts the old files back', async () => {
    const remote_path = site(230);
    const last = () => statSync(`${remote_path}/f1229`, { bigint: true }).ctimeNs;
    const [lastBefore, { reached, goOn }] = [last(), holdAt(`${remote_path}/f1040`)];
    const local_path = world.local({ ...filesOf(230, 'new'), 'added/file': '' });
    const { job } = (await call('remote_save', { remote_path, local_path, wait_s: 0 })).headers;
    await reached();
    expect(textOf(`${remote_path}/f1039`)).toBe('new 39\n');
    expect(await changes()).toMatchObject([{ state: 'in_progress', canUndo: false }]);

    const stopping = world.app.owner('stopEverything', {});
    await world.app.state();
    goOn();
    expect(await stopping).toEqual({ ok: true, message: 'The job has ended.' });
    expect([treeOf(remote_path), last()]).toEqual([filesOf(230, 'old'), lastBefore]);
    expect(await states()).toEqual(['put_back']);
    await world.app.owner('setLetIn', { serverId: world.app.serverId, on: true });
    await world.app.assistant.acceptRules();
    expect((await call('job_read', { job })).headers.status).toBe('cancelled');
  });

  async function stopAt(path: string, args: object) {
    const { reached, goOn } = holdAt(path);
    const { job } = (await call('remote_undo', { ...args, wait_s: 0 })).headers;
    await reached();
    expect(await states()).toContain('in_progress');
    const stopping = world.app.owner('stopJob', { job: job! });
    await world.app.state();
    goOn();
    await stopping;
    return call('job_read', { job });
  }

  test('ends an undo, whose change stays in effect and can be undone later', async () => {
    const remote_path = site(5);
    const { change } = (
      await done('remote_save', { remote_path, local_path: world.local(filesOf(5, 'new')) })
    ).headers;
    expect((await stopAt(`${remote_path}/f1002`, { change })).headers.status).toBe('cancelled');
    expect([treeOf(remote_path), await states()]).toEqual([filesOf(5, 'new'), ['put_back', 'applied']]);
    await done('remote_undo', { change });
    expect(treeOf(remote_path)).toEqual(filesOf(5, 'old'));
  });

  test('ends a roll-back, and says how far it got', async () => {
    const path = site(3);
    const { task } = (await call('task_update', { goal: 'Three files' })).headers;
    for (const [name, content] of Object.entries(filesOf(3, 'new')))
      await done('remote_save', { remote_path: join(path, name), content, task });
    const stopped = await stopAt(`${path}/f1001`, { task });
    expect(stopped.headers, stopped.text).toMatchObject({ status: 'cancelled', undone: '1', changes: '3' });
    expect(treeOf(path)).toEqual({ ...filesOf(3, 'old'), ...filesOf(2, 'new') });
  });
});

describe('a backup', () => {
  const NEWEST = '"$(ls -dt ~/.gatehouse/backups/* | head -n 1)"';

  async function save(args: object) {
    const backups = inHome('.gatehouse/backups');
    const earlier = existsSync(backups) ? readdirSync(backups) : [];
    const { change } = (await done('remote_save', args)).headers;
    return {
      change,
      backup: join(
        backups,
        readdirSync(backups).find((name) => !earlier.includes(name))!,
      ),
    };
  }

  test('without copies of folders, as the first release made them, still undoes a removal', async () => {
    const { path, put } = world.remote();
    put('old/file', 'text');
    chmodSync(`${path}/old`, 0o750);
    const { change, backup } = await save({
      remote_path: path,
      local_path: world.local(),
      if_exists: 'replace',
    });
    rmdirSync(`${backup}/0`);
    await done('remote_undo', { change });
    expect([treeOf(path), modeOf(`${path}/old`)]).toEqual([{ old: '/', 'old/file': 'text' }, '750']);
  });

  test('that is damaged is not used by restore.sh, which still restores the other files', async () => {
    const remote_path = site(2);
    const { backup } = await save({ remote_path, local_path: world.local(filesOf(2, 'new')) });
    truncateSync(`${backup}/0`, 2);
    const { code, stderr } = await world.server.run(`sh ${backup}/restore.sh`);
    expect([code, stderr.trim()]).toEqual([
      1,
      `The backup of ${remote_path}/f1000 is gone or damaged, so it was not used.`,
    ]);
    expect(treeOf(remote_path)).toEqual({ f1000: 'new 0\n', f1001: 'old 1\n' });
  });

  test.each(['0', 'restore.sh'])(
    'whose file %s is damaged is not used after a failed check',
    async (name) => {
      const remote_path = world.remote().put('file', 'old');
      const answer = await world.app.approving(
        call('remote_save', { remote_path, content: 'new', check: `: >${NEWEST}/${name}; false` }),
      );
      expect(answer.headers.status, answer.text).toBe('outcome_unknown');
      expect(answer.headers.note).toContain('gone or damaged');
      expect(textOf(remote_path)).toBe('new');
    },
  );

  test('is flushed to disk first, or nothing changes', async () => {
    const remote_path = world.remote().put('file', 'old');
    writeFileSync(inHome('hook'), 'case $0 in */sync) echo "Input/output error" >&2; exit 1 ;; esac\n');
    const answer = await call('remote_save', { remote_path, content: 'new' });
    rmSync(inHome('hook'));
    expectRefusal(answer, 'file_failed', 'No backup could be made: Input/output error');
    expect(textOf(remote_path)).toBe('old');
  });
});

test('the undo of a command runs as the account that ran the command', async () => {
  const log = join(world.remote().path, 'log');
  writeFileSync(log, '');
  chmodSync(log, 0o666);
  chmodSync(world.server.home, 0o755);
  const command = `id -un >>${log}`;
  const ran = await done('remote_exec', { command, undo: command, user: 'nobody', cwd: '/' });
  const undone = await done('remote_undo', { change: ran.headers.change });
  await done('remote_undo', { change: undone.headers.change });
  expect(textOf(log)).toBe('nobody\n'.repeat(3));
});
