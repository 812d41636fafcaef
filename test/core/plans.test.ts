import { describe, expect, test } from 'vitest';
import { failing, onFakeHosts } from '../support/fake-host.ts';

describe('a card', () => {
  test('says what an unknown command seems to do, as whom, and that not all can be undone', async () => {
    const { call, answering, whereRan } = await onFakeHosts({ shop: 'ask_here' });
    const { card, headers } = await answering(
      'deny',
      call('remote_exec', { command: 'sudo rm -r old', reason: 'Tidy up' }),
    );
    expect(card).toMatchObject({
      title: 'Run a command',
      reason: 'Tidy up',
      sudo: true,
      effects: ['deletes /home/shop/old'],
      unknown: [expect.stringContaining('could not read from the server')],
      undo: { partly: true, text: expect.stringContaining('are not kept') },
    });
    expect([headers.refused, whereRan('rm -r old')]).toEqual(['denied', []]);
  });

  test('comes for a hazard even where the client confirms, and for any change where it cannot', async () => {
    const confirming = await onFakeHosts({ shop: 'client_confirms' });
    expect(await confirming.call('remote_exec', { command: 'touch a' })).toMatchObject({ exit_code: '0' });
    const { card } = await confirming.answering(
      'deny',
      confirming.call('remote_exec', { command: 'reboot' }),
    );
    expect(card.warnings).toEqual(['Restarts or shuts down the server.']);

    const other = await onFakeHosts({ shop: 'client_confirms' }, { confirms: false });
    expect(
      (await other.answering('approve', other.call('remote_exec', { command: 'touch a' }))).headers.exit_code,
    ).toBe('0');
  });

  test('never comes at Look only, which refuses a change and runs an inspection', async () => {
    const { call, whereRan } = await onFakeHosts({ shop: 'look_only' });
    expect((await call('remote_exec', { command: 'touch made' })).refused).toBe('look_only');
    expect((await call('remote_exec', { command: 'uptime' })).exit_code).toBe('0');
    expect([whereRan('touch made'), whereRan('uptime')]).toEqual([[], ['shop']]);
  });
});

describe('a call on several servers', () => {
  test('has one card with each folder, and a no leaves every server alone', async () => {
    const { call, answering, whereRan } = await onFakeHosts({ a: 'client_confirms', b: 'ask_here' });
    const { card } = await answering(
      'deny',
      call('remote_exec', { server: ['a', 'b'], command: 'touch made', cwd: '~' }),
    );
    expect(card.title).toBe('Run a command on 2 servers');
    expect(card.sections[1].text).toBe('a: /home/a\nb: /home/b');
    expect(whereRan('touch made')).toEqual([]);
  });

  test('stops at the first failure when it goes one at a time', async () => {
    const { call, whereRan } = await onFakeHosts({ a: 'client_confirms', b: 'client_confirms' });
    const headers = await call('remote_exec', {
      server: ['b', 'a'],
      command: failing('touch made'),
      one_at_a_time: true,
    });
    expect([headers.failed, headers.not_run, whereRan('touch made')]).toEqual(['1', '1', ['b']]);
  });
});

test('a recipe runs its steps under one approval, and stops at a failure', async () => {
  const { call, answering, whereRan } = await onFakeHosts({ shop: 'client_confirms' });
  const steps = [
    { command: 'mkdir one', undo: 'rmdir one' },
    { command: failing('crontab -r') },
    { command: 'mkdir three' },
  ];
  await call('recipe_save', { name: 'three', steps });
  const { card, headers } = await answering('approve', call('recipe_run', { name: 'three' }));
  expect(card.warnings).toEqual(['Step 2: Deletes all scheduled jobs of an account.']);
  expect(card.undo).toEqual({
    possible: true,
    partly: true,
    text: expect.stringContaining('Steps 2, 3 cannot be undone.'),
  });
  expect(headers).toMatchObject({ succeeded: 'no', failed_step: '2' });
  expect(['mkdir one', 'crontab -r', 'mkdir three'].map((text) => whereRan(text).length)).toEqual([1, 1, 0]);
});

describe('a receipt', () => {
  async function inTask() {
    const app = await onFakeHosts({ shop: 'client_confirms' });
    const { task } = await app.call('task_update', { goal: 'Tidy up' });
    return { ...app, task, receipt: async () => (await app.owner('readTask', { task })).receipt };
  }

  test('says that nothing was changed only while the task has only looked', async () => {
    const { call, receipt } = await inTask();
    await call('remote_inspect', { command: 'uptime' });
    expect((await receipt()).summary).toMatch(/^Nothing was changed/);
    await call('remote_exec', { command: 'systemctl restart nginx' });
    expect((await receipt()).permanent).toMatchObject([
      { text: 'Ran systemctl restart nginx', details: ['restarts nginx'] },
    ]);
  });

  test('follows a roll-back, which goes newest first and leaves a failed command alone', async () => {
    const { call, owner, task, receipt, whereRan } = await inTask();
    for (const name of ['one', 'two'])
      await call('remote_exec', { command: `mkdir ${name}`, undo: `rmdir ${name}` });
    await call('remote_exec', { command: failing('mkdir three'), undo: 'rmdir three' });
    const { card } = await owner('previewRollBack', { task });
    expect(card.sections.map(({ label }) => label)).toEqual([
      'Step 1: Undo "Ran mkdir two"',
      'Step 2: Undo "Ran mkdir one"',
      'Whatever these changed, if anything, stays',
    ]);

    expect(await call('remote_undo', { task })).toMatchObject({
      succeeded: 'yes',
      undone: '2',
      cannot_undo: '1',
      not_known: '1',
    });
    expect((await receipt()).summary).toMatch(
      /^It is not known whether 1 command .* 2 changes were taken back/,
    );
    expect(whereRan('rmdir three')).toEqual([]);
  });
});

test('what the owner does in the window runs even at Look only, and its preview runs and records nothing', async () => {
  const { core, whereRan } = await onFakeHosts({ shop: 'look_only' });
  const { id } = core.servers.all.find(({ name }) => name === 'shop');
  const card = await core.pipeline.previewForOwner(id, 'remote_exec', { command: './deploy' });
  expect([card.title, whereRan('./deploy'), core.jobs.list(id, null, 10)]).toEqual(['Run a command', [], []]);
  await core.pipeline.runForOwner(id, 'remote_exec', { command: './deploy' });
  expect(whereRan('./deploy')).toEqual(['shop']);
});
