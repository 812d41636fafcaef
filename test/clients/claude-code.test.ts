import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { preferences } from '../../main/contract/settings.ts';
import { tools } from '../../main/contract/tools.ts';
import { startGatehouse } from '../support/engine.ts';
import { startServer } from '../support/sshd.ts';
import { setUpClaudeCode } from './claude-code.ts';
import { TOOL_PREFIX } from './mock-model.ts';

const PROMPT = /Do you want to proceed\?/;
let server, app, serverId;

const setFlag = (confirmationFlag) => app.owner('savePreferences', preferences.parse({ confirmationFlag }));
const touch = (name) => ({ command: `touch ${name} && echo made ${name}` });
const made = (name) => existsSync(join(server.home, name));
const clients = async () => (await app.state()).clients;

beforeAll(async () => {
  [server, app] = await Promise.all([startServer(), startGatehouse()]);
  serverId = await app.addServer(server, {}, 'client_confirms');
  await app.trust(serverId);
});
beforeEach(async () => {
  await expect.poll(clients).toEqual([]);
  await setFlag(true);
  await app.owner('setLetIn', { serverId, on: true });
});
afterAll(() => Promise.all([app.stop(), server.stop()]));

async function acceptRules(model) {
  const refusal = await model.call('remote_inspect', { command: 'whoami' });
  await model.call('session_rules_accept', { rules_id: /^rules_id: (\S+)$/m.exec(refusal.text)[1] });
  return refusal;
}

async function conversation() {
  const { model, openInTmux, served } = await setUpClaudeCode(app.dataFolder);
  const terminal = await openInTmux();
  await expect.poll(clients).toMatchObject([{ name: 'Claude Code' }]);
  return { model, terminal, served };
}

test('it connects, and the model gets every tool, the rules and a refusal as they were written', async () => {
  const { model, run } = await setUpClaudeCode(app.dataFolder);
  expect(await run('mcp', 'list')).toMatch(/gatehouse: .*Connected/);
  const printed = run('-p', 'Look at the shop.');
  const asked = await model.withTools();
  expect(asked.tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(Object.keys(tools).map((name) => TOOL_PREFIX + name)),
  );
  expect(JSON.stringify(asked)).toContain('Start with remote_status.');

  const rules = await acceptRules(model);
  expect(rules.isError).toBe(true);
  expect(rules.text).toMatch(/^refused: rules_not_accepted\n(.+\n)+\n.*session_rules_accept/s);
  const look = await model.call('remote_inspect', { command: 'whoami' });
  expect(look.text).toMatch(new RegExp(`^status: done\n.*\n\n${server.user}`, 's'));

  const flagged = await model.call('remote_exec', touch('unattended'));
  expect(flagged).toEqual({ isError: true, text: expect.stringContaining('requires permission') });
  expect(made('unattended')).toBe(false);

  await app.owner('setLetIn', { serverId, on: false });
  const refusal = await model.call('remote_inspect', { command: 'whoami' });
  expect(refusal.isError).toBe(true);
  expect(refusal.text).toMatch(/^refused: not_let_in\nserver: shop\n\n.*Let the assistant in/s);
  await model.finish('All seen.');
  expect(await printed).toBe('All seen.\n');
});

test('its own prompt appears under an allow rule: No runs nothing, and Yes runs the command', async () => {
  const { model, terminal } = await conversation();
  await terminal.type('Make a file.');
  await acceptRules(model);
  await model.use('remote_exec', touch('declined'));
  await terminal.shows(PROMPT);
  expect(terminal.screen()).toContain('touch declined');
  await terminal.choose('No');
  await expect.poll(terminal.screen).not.toMatch(PROMPT);

  await terminal.type('Make another.');
  expect((await model.result()).isError).toBe(true);
  await model.use('remote_exec', touch('agreed'));
  await terminal.shows(PROMPT);
  expect(made('agreed')).toBe(false);
  await terminal.choose('Yes');
  expect((await model.result()).text).toMatch(/^status: done\n.*exit_code: 0.*made agreed/s);
  expect([made('declined'), made('agreed')]).toEqual([false, true]);
  await model.finish('Made.');

  await terminal.shows(/Made\./);
  await terminal.type('/mcp__gatehouse__health-check shop');
  expect(await model.heard()).toContain('{"name":"health-check","server":"shop"}');
});

test('with the flag off, claude -p makes a change once the window has approved it', async () => {
  await setFlag(false);
  const { model, run } = await setUpClaudeCode(app.dataFolder);
  const printed = run('-p', 'Make a file.');
  await acceptRules(model);
  await model.use('remote_exec', touch('headless'));
  const { job } = await app.nextCard();
  expect(made('headless')).toBe(false);
  await app.owner('approve', { job });
  expect((await model.result()).text).toContain('made headless');
  await model.finish('Made.');
  expect(await printed).toBe('Made.\n');
});

test('when the flag comes on in mid-turn, Claude Code asks only from the next turn, and the window asks meanwhile', async () => {
  await setFlag(false);
  const { model, terminal, served } = await conversation();
  await terminal.type('Make files.');
  await acceptRules(model);
  expect(served()).not.toContain('requiresUserInteraction');
  await setFlag(true);
  await expect.poll(served).toContain('requiresUserInteraction');

  await model.use('remote_exec', touch('meanwhile'));
  const { job } = await app.nextCard();
  expect(made('meanwhile')).toBe(false);
  await app.owner('approve', { job });
  await model.use('remote_exec', touch('afterwards'));
  await terminal.shows(PROMPT);
  expect([made('meanwhile'), made('afterwards')]).toEqual([true, false]);
});
