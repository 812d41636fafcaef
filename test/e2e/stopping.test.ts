import { expect, test } from 'vitest';
import { openWorld } from '../support/app-world.ts';

test('Stop everything names what was left in the background, and the owner stops it or leaves it', async () => {
  const world = await openWorld();
  const { owner, server } = world;
  await owner.addServer('shop', { ...world.server, password: undefined });
  await world.letIn();
  for (const seconds of [611, 612])
    await owner.approve(world.call('remote_exec', { command: `nohup sleep ${seconds} >/dev/null 2>&1 &` }));

  await owner.button('Stop everything').click();
  const rows = owner.strip.getByRole('list', { name: 'May still be running' }).getByRole('listitem');
  await expect.poll(() => rows.count()).toBe(2);
  expect(await owner.strip.innerText()).not.toContain('Nothing was running');

  await rows.filter({ hasText: 'sleep 611' }).getByRole('button', { name: 'Stop it' }).click();
  await owner.strip.locator('.notice.good').waitFor();
  await rows.filter({ hasText: 'sleep 612' }).getByRole('button', { name: 'Leave it' }).click();
  await expect.poll(() => rows.count()).toBe(0);
  expect(server.processes()).not.toContain('sleep 611');
  expect(server.processes()).toContain('sleep 612');
  expect(world.app.pageErrors).toEqual([]);
});
