/** How files are kept, what that takes, and when they go. */
import { existsSync, readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as keeping from '../../main/engine/features/commands/keeping/index.ts';
import { BUDGET, interrupting, keptWorld, PLAIN_ID } from '../support/kept-files.ts';
import { DEFAULT_USERLAND } from '../support/userlands.ts';

const MiB = 1024 * 1024;
const large = (...names: string[]) =>
  names.map((name) => `yes ${name} | head -c ${2 * MiB} >${name}`).join('; ');
/** With uutils, nothing is kept as a hard link. */
const links = !DEFAULT_USERLAND.endsWith('uutils');
const plainId = process.getuid?.() === 0 ? PLAIN_ID : undefined;

test('only a plain deletion is kept as a hard link, and a move needs no copy', async () => {
  const world = keptWorld('dash', large('a'));
  const how = async (command: string) => {
    const [what, name] = [world.forecast(command), keeping.newKeptName()];
    const { bytes } = await keeping.checkRoom(world.runner, what, BUDGET);
    await keeping.keep(world.runner, name, what, BUDGET);
    const copied = existsSync(`${world.setFolder(name)}/files${world.at('a')}`);
    const names = statSync(world.at('a')).nlink;
    await keeping.discard(world.runner, name);
    return { bytes, copied, names };
  };
  expect(await how('rm a')).toEqual({ bytes: 2 * MiB, copied: !links, names: links ? 2 : 1 });
  expect(await how('gzip a')).toEqual({ bytes: 2 * MiB, copied: true, names: 1 });
  expect(await how('mv a b')).toEqual({ bytes: 0, copied: false, names: 1 });
});

test('the space that is freed and held is that of what really went', async () => {
  const world = keptWorld('dash', `${large('a', 'b', 'c')}; ln c elsewhere`);
  const what = world.forecast('rm a b');
  expect(await world.run('rm a', what)).toMatchObject({ freedBytes: 0, heldBytes: 2 * MiB });
  expect(statSync(world.at('b')).nlink).toBe(1);
  expect(await keeping.keptUsage(world.runner)).toEqual({ bytes: 2 * MiB, sets: 1 });

  const again = await keeping.measure(world.runner, world.forecast('rm b c'));
  world.sh('rm b c');
  expect(await again(world.runner)).toMatchObject({ freedBytes: 2 * MiB, heldBytes: 0 });
});

test('a full budget evicts nothing, and has room again after the days have passed or it is emptied', async () => {
  const world = keptWorld('busybox', large('a', 'b'));
  const [what, budget] = [world.forecast('rm b'), 3 * MiB];
  const { name } = await world.run('rm a');
  const age = (days: number) =>
    world.sh(`touch -d @${Math.floor(Date.now() / 1000 - days * 86_400)} ${world.setFolder(name)}`);
  const keep = (as: string) => keeping.keep(world.runner, as, what, budget);

  age(30);
  expect((await keeping.checkRoom(world.runner, what, budget)).obstacle).toMatch(/2.1 MB of that is in use/);
  await expect(keep('refused')).rejects.toMatchObject({ code: 'limit_exceeded' });
  expect(readdirSync(world.setFolder(''))).toEqual([name]);

  age(32);
  expect((await keeping.checkRoom(world.runner, what, budget)).obstacle).toBeUndefined();
  await keep('next');
  await expect(world.undo(name)).rejects.toThrow(/gone from the server.*after 30 days/);

  expect(await keeping.emptyKept(world.runner)).toMatchObject({ removed: [], inUseBytes: 2 * MiB });
  world.sh('rm b');
  await keeping.compare(world.runner, 'next', what);
  world.sh('mkdir -p ../home/.gatehouse/backups/old; touch -d @1 ../home/.gatehouse/backups/old');
  expect(await keeping.emptyKept(world.runner)).toMatchObject({ removed: ['next'], freedBytes: 2 * MiB });
  expect(world.sh('cd ../home/.gatehouse; find . | sort')).toBe('.\n./backups\n./backups/old\n./kept\n');
});

test('a keeping that fails leaves nothing, and says why', async () => {
  const world = keptWorld('dash', 'echo a >a; echo b >b', plainId);
  const what = world.forecast('rm a b');
  const broken = interrupting(world)('[ $name != cat ] || { echo No space left >&2; exit 1; }');
  await expect(keeping.keep(broken, 'set', what, BUDGET)).rejects.toThrow(/No space left/);
  expect(statSync(world.at('a')).nlink).toBe(1);
  world.sh('chmod 0 b');
  await expect(keeping.keep(world.runner, 'set', what, BUDGET)).rejects.toThrow(/cannot read .*\/b,/);
  expect(readdirSync(world.setFolder(''))).toEqual([]);
});

test('only the keeping account can enter a set, and one of another format is not read', async () => {
  const world = keptWorld('dash', 'echo secret >a');
  world.sh('mkdir -m 755 ../home/.gatehouse');
  const { name } = await world.run('echo other >a');
  const folders = `${world.home}/.gatehouse ${world.setFolder(name)}`;
  expect(world.sh(`stat -c %a ${folders}; cat ${world.setFolder(name)}/format`)).toBe('700\n700\n1\n');
  world.sh(`echo 2 >${world.setFolder(name)}/format`);
  await expect(world.undo(name)).rejects.toMatchObject({ code: 'not_found' });
});

test('a file that is too large to hash comes back, and a later write to it is a conflict', async () => {
  const world = keptWorld('dash', ':');
  world.sh('echo old >a; truncate -s 70M a');
  const changes = [{ path: world.at('a'), action: 'edit', type: 'file', bytes: 70 * MiB } as const];
  const { name } = await world.run('echo new >>a', { changes, alsoKeep: [], onlyUnlinks: false });
  world.sh('echo later >>a');
  expect((await keeping.planRestore(world.runner, name, 'stop')).conflicts).toEqual([world.at('a')]);
  await world.undo(name, 'replace');
  expect(world.sh('head -c 4 a; stat -c %s a')).toBe(`old\n${70 * MiB}\n`);
  expect((await keeping.planRestore(world.runner, name, 'stop')).changes).toEqual([]);
});

test.each(['dash', 'busybox'] as const)(
  'under %s, a large deletion is sized by its folders unless a file is unusual',
  async (shell) => {
    const world = keptWorld(shell, ':', plainId);
    world.sh('mkdir d; for name in $(seq 1200); do echo a >d/$name; done');
    const changes = readdirSync(world.at('d')).map(
      (name) => ({ path: world.at(`d/${name}`), action: 'delete', type: 'file', bytes: 2 }) as const,
    );
    async function check(budget: number) {
      const start = world.runner.roundTrips;
      const room = await keeping.checkRoom(
        world.runner,
        { changes, alsoKeep: [], onlyUnlinks: true },
        budget,
      );
      return { ...room, roundTrips: world.runner.roundTrips - start };
    }
    const bytes = 1200 * statSync(world.at('d/1')).blocks * 512;
    expect(await check(BUDGET)).toMatchObject({
      bytes: 1200 * 4096,
      obstacle: undefined,
      roundTrips: links || shell === 'busybox' ? 1 : 2,
    });
    expect(await check(bytes)).toMatchObject({ bytes, obstacle: undefined });
    expect((await check(bytes - 1)).obstacle).toMatch(/room for kept files/);
    world.sh('chmod 0 d/777');
    expect((await check(BUDGET)).obstacle).toMatch(/cannot read .*777/);
  },
);
