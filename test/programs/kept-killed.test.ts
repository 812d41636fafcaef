/** The scripts are killed before a program that writes, with no chance to clean up, and then tried again. */
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as keeping from '../../main/engine/features/commands/keeping/index.ts';
import type { ScriptRunner } from '../../main/engine/platform/shell/script-runner.ts';
import { BUDGET, interrupting, keptWorld, PLAIN_ID, type KeptWorld } from '../support/kept-files.ts';
import { LOCAL_SHELLS } from '../support/local-runner.ts';

const ACCOUNTS = process.getuid?.() === 0 ? [undefined, PLAIN_ID] : [undefined];

const SMALL = { setUp: 'echo a >a; echo b >b; echo c >c', command: 'rm a; mv b moved; sed -i s/c/new/ c' };
const MIXED = {
  setUp: `mkdir gone site; echo a >gone/a; ln -s a gone/l; echo b >site/b; echo c >c; echo d >d; echo 0 >log; echo 1 >log.1`,
  command: `rm -r gone; mv site moved; sed -i s/c/new/ c; chmod 600 d; mv log log.1; mkdir new; echo e >new/e`,
};
const OTHERS = [
  { setUp: 'mkdir d; echo a >d/a; echo b >d/b; ln d/b outside; echo c >c', command: 'rm -r d c' },
  {
    setUp: 'echo f >f; mkdir d e; echo a >d/a; echo b >e/a; chmod 555 e; echo 1 >one; echo 2 >two',
    command:
      'rm f; mkdir f; echo a >f/a; rm -r d; ln -s e d; chmod 755 e; rm -r e; mv one t; mv two one; mv t two; mkdir n; echo a >n/a; chmod 555 n',
  },
];

/** Tries every step, shell, account and command, which takes some minutes. Otherwise it is every third step of one. */
const ALL = Boolean(process.env.GATEHOUSE_EVERY_KILL);
const CASES = ALL
  ? LOCAL_SHELLS.flatMap((shell) =>
      ACCOUNTS.flatMap((uid) => [MIXED, ...OTHERS].map((one) => ({ shell, uid, ...one }))),
    )
  : [{ shell: 'dash' as const, uid: undefined, ...SMALL }];

/** Calls `attempt` with a runner that dies later each time, until it gives false. Gives the number of deaths. */
async function killRepeatedly(world: KeptWorld, attempt: (runner: ScriptRunner) => Promise<boolean>) {
  const runnerThat = interrupting(world);
  let deaths = 0;
  const step = () => 1 + deaths * (ALL ? 1 : 3);
  while (await attempt(runnerThat(`[ $call != ${step()} ] || kill -9 -$group`))) deaths++;
  return deaths;
}

const fails = (work: Promise<unknown>) => work.then(() => false).catch(() => true);

async function putBack({ runner }: KeptWorld, name: string, onConflict: 'stop' | 'replace') {
  const plan = await keeping.planRestore(runner, name, onConflict);
  expect(plan.stays).toEqual([]);
  await keeping.restore(runner, plan);
}

describe.each(CASES)('$command, under $shell as account $uid', ({ shell, uid, setUp, command }) => {
  test('a killed keeping is never taken for a whole one, and the next keeping removes it', async () => {
    const world = keptWorld(shell, setUp, uid);
    const [what, before] = [world.forecast(command), world.tree()];
    let name = '';
    const deaths = await killRepeatedly(world, async (runner) => {
      name = keeping.newKeptName();
      if (!(await fails(keeping.keep(runner, name, what, BUDGET)))) return false;
      expect(world.tree()).toEqual(before);
      await expect(keeping.planRestore(world.runner, name, 'stop')).rejects.toMatchObject({
        code: 'not_found',
      });
      return true;
    });
    expect(deaths).toBeGreaterThan(1);
    expect(readdirSync(world.setFolder(''))).toEqual([name]);
  });

  test('after a killed comparison the undo gives everything back', async () => {
    const world = keptWorld(shell, setUp, uid);
    const [what, before] = [world.forecast(command), world.tree()];
    const deaths = await killRepeatedly(world, async (runner) => {
      const name = keeping.newKeptName();
      await keeping.keep(world.runner, name, what, BUDGET);
      world.sh(command);
      const died = await fails(keeping.compare(runner, name, what));
      await putBack(world, name, 'replace');
      expect(world.tree()).toEqual(before);
      return died;
    });
    expect(deaths).toBeGreaterThan(1);
  });

  test('a killed undo is finished by the next one, which finds no conflict and leaves nothing over', async () => {
    const world = keptWorld(shell, setUp, uid);
    const [what, before] = [world.forecast(command), world.tree()];
    const deaths = await killRepeatedly(world, async (runner) => {
      const { name } = await world.run(command, what);
      const died = await fails(
        keeping.restore(runner, await keeping.planRestore(world.runner, name, 'stop')),
      );
      const again = await keeping.planRestore(world.runner, name, 'stop');
      // The app runs no undo that has nothing to do. The next command's keeping tidies up then.
      if (again.changes.length > 0) await keeping.restore(world.runner, again);
      else await world.run(':', { ...what, changes: [] });
      expect(again).toMatchObject({ conflicts: [], stays: [] });
      expect(world.tree()).toEqual(before);
      return died;
    });
    expect(deaths).toBeGreaterThan(3);
  });
});
