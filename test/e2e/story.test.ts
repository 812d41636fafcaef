import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { settings } from '../../main/contract/settings.ts';
import { placesThatHold } from '../support/app-leaks.ts';
import { openWorld } from '../support/app-world.ts';
import { BRIDGE } from '../support/app.ts';

test('an owner goes from nothing to a working assistant, and the password stays in the keyring', async () => {
  const world = await openWorld();
  const { app, owner, server, call, look, dataFolder, project } = world;

  const line = `claude mcp add --scope user gatehouse --env GATEHOUSE_HOME=${dataFolder} -- node ${BRIDGE}`;
  await owner.sees(line);
  await owner.button('Copy').click();
  await expect.poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText())).toBe(line);

  await owner.fillServer('shop', server);
  await owner.button('Save').click();
  await owner.page
    .getByRole('navigation', { name: 'Servers' })
    .getByRole('button', { name: /^shop/ })
    .waitFor();
  await owner.page.getByRole('tab', { name: 'Connection', selected: true }).waitFor();
  await owner.sees('Next: test the connection');
  expect((await look()).headers.refused).toBe('not_let_in');

  await owner.button('Test connection').click();
  await owner.hostKeyCard.getByText(/SHA256:\S{43}/).waitFor();
  expect(server.log()).not.toContain('Accepted password');
  await owner.button('Trust this key').click();
  await owner.sees('Next: turn on the switch');
  expect(readFileSync(join(dataFolder, 'known_hosts'), 'utf8')).toContain(server.hostKeys[0]);

  await owner.letIn();
  await owner.strip.getByText('test-assistant may work on').waitFor();
  const { refused, rules_id } = (await look()).headers;
  expect(refused).toBe('rules_not_accepted');
  await call('session_rules_accept', { rules_id });
  expect((await look()).body).toContain(server.user);

  const made = join(server.home, 'made');
  const running = call('remote_exec', {
    command: 'touch made; echo $((6 * 7))nd; exit 3',
    reason: 'To try it',
  });
  await owner.card.getByText('To try it').waitFor();
  expect(await owner.card.innerText()).toMatch(/shop[^]*deploy[^]*touch made; echo[^]*test-assistant/);
  expect(existsSync(made)).toBe(false);
  expect((await owner.approve(running)).headers.exit_code).toBe('3');
  expect(existsSync(made)).toBe(true);

  await owner.open('Activity');
  await owner.row(/touch made.*test-assistant.*Exit 3/).click();
  await owner.sees('42nd');
  await owner.row('Refused').click();
  await owner.sees('“Let the assistant in” was off');

  const denied = call('remote_exec', { command: 'rm made' });
  await owner.field('Note').fill('I still need that');
  await owner.button('Deny').click();
  expect((await denied).text).toMatch(/refused: denied[^]*I still need that/);
  expect(existsSync(made)).toBe(true);

  writeFileSync(join(project, 'notes'), 'first line\n');
  const saving = call('remote_save', { remote_path: made, local_path: 'notes' });
  await owner.card.getByText('+first line').waitFor();
  expect((await owner.approve(saving)).headers.status).toBe('done');
  await call('remote_load', { remote_path: made, local_path: 'copy' });
  expect(readFileSync(join(project, 'copy'), 'utf8')).toBe('first line\n');

  const asRoot = await owner.approve(call('remote_exec', { command: 'touch /srv/x; id -un', sudo: true }));
  expect(asRoot.body.trim()).toBe('root');

  await owner.open('Connection');
  await owner.page.getByRole('radio', { name: 'Look only' }).check();
  await expect.poll(() => readFileSync(join(dataFolder, 'settings.json'), 'utf8')).toContain('look_only');
  expect((await call('remote_exec', { command: 'rm made' })).headers.refused).toBe('look_only');

  await owner.door.uncheck();
  await owner.sees('No assistant is let in');
  expect((await look()).headers.refused).toBe('not_let_in');

  expect(await world.desktop.searchKeyring('Gatehouse')).toMatchObject([
    { secret: expect.stringContaining(server.password) },
  ]);
  expect(await placesThatHold(server.password, world)).toEqual([]);
  // The same search does find what is known to be stored.
  expect(await placesThatHold('look_only', world)).toContain(join(dataFolder, 'settings.json'));
  const stored = JSON.parse(readFileSync(join(dataFolder, 'settings.json'), 'utf8'));
  expect(settings.parse(stored)).toEqual(stored);
  expect(statSync(dataFolder).mode & 0o777).toBe(0o700);
  expect(app.pageErrors).toEqual([]);

  await owner.button('Remove server').click();
  await owner.button('Remove', true).click();
  await owner.sees('Welcome to Gatehouse');
  await expect.poll(() => world.desktop.searchKeyring('Gatehouse')).toEqual([]);
});

test('without a keychain the owner is told, and the password lasts for one run and reaches no file', async () => {
  const world = await openWorld({ keyring: false });
  await world.owner.addServer('shop', world.server);
  await world.owner.sees('No keychain is available');
  await world.letIn();
  expect(await placesThatHold(world.server.password, world)).toEqual([]);

  await world.relaunch();
  await world.owner.sees('The password is missing');
  expect(await placesThatHold(world.server.password, world)).toEqual([]);
});
