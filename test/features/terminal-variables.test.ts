import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { during, startGatehouse, type LetIn } from '../support/engine.ts';
import { scratchFolder } from '../support/scratch.ts';
import { onServer, openTerminal, type OpenTerminal } from './terminal-support.ts';

const [token, key] = ['v', 'k'].map((start) => start + randomBytes(12).toString('hex')) as [string, string];
const env = { DEPLOY: `${token}\r\n`, CLIENT_KEY: key, EMPTY: '', TWO_LINES: 'echo one\necho two' };
const LISTED = ['DEPLOY', 'EMPTY', 'UNSET', 'TWO_LINES', 'toString'];

let place: Awaited<ReturnType<typeof onServer>>;
let app: LetIn;
let t: OpenTerminal;
const list = (names: string[]) => app.owner('setVariableNames', { serverId: app.serverId, names });

async function through(options: Parameters<LetIn['connect']>[0]): Promise<LetIn> {
  const assistant = await place.app.connect(options);
  await assistant.acceptRules();
  return { ...place.app, assistant, call: assistant.call };
}

beforeAll(async () => {
  place = await onServer();
  app = await through({ env });
  t = await openTerminal(app);
});
afterAll(() => place.stop());

test('while no variable is listed, the text is typed as it stands, with a note', async () => {
  const { headers, body } = await t.send("echo '${env:DEPLOY} $${env:DEPLOY}'");
  expect(body).toContain('\n${env:DEPLOY} $${env:DEPLOY}\n');
  expect(headers.note).toMatch(/not expanded.*Rules tab/);
  expect((await t.send('echo ${env:-usual}')).headers.note).toBeUndefined();
});

test('once another is listed, the refusal says how to type the text itself', async () => {
  await list(['OTHER']);
  const refused = await t.send('echo ${env:DEPLOY}');
  expect(refused.headers.refused).toBe('denied');
  expect(refused.body).toMatch(/not listed the variable DEPLOY.*PowerShell, write \$\$\{env:DEPLOY\}/);
  expect((await t.send("echo '$${env:DEPLOY}' ${env:-usual}")).body).toContain('\n${env:DEPLOY} usual\n');
});

test.each([
  ['CLIENT_KEY', 'denied', 'not listed'],
  ['deploy', 'denied', 'not listed'],
  ['UNSET', 'not_found', 'not set'],
  ['toString', 'not_found', 'not set'],
  ['EMPTY', 'not_found', 'empty'],
  ['TWO_LINES', 'invalid_arguments', 'a line end'],
])('%s is refused, and nothing is typed', async (name, code, cause) => {
  await list(LISTED);
  const { headers, body } = await t.send(`echo begun\necho \${env:${name}}`);
  expect(headers.refused).toBe(code);
  expect(body).toMatch(new RegExp(`(?=.*${name}).*${cause}`));
  expect((await t.read()).body).not.toContain('begun');
});

test('taking a name off the list cancels the card that waits for it', async () => {
  await list(LISTED);
  const sending = t.send('echo begun ${env:DEPLOY}');
  await app.nextCard();
  await list([]);
  expect((await sending).isError).toBe(true);
  expect((await t.read()).body).not.toContain('begun');
});

test('a bridge that lacks the method is refused for a variable, and types other text', async () => {
  await list(LISTED);
  const bridgePath = join(scratchFolder(), inject('bridgePath').split('/').at(-1)!);
  writeFileSync(bridgePath, readFileSync(inject('bridgePath'), 'utf8').replace('env/read', 'env/none'));
  const old = await openTerminal(await through({ env, bridgePath }));
  const refused = await old.send('echo ${env:DEPLOY}');
  expect(refused.headers.refused).toBe('bridge_outdated');
  expect(refused.body).toContain('too old to read the variable DEPLOY');
  expect((await old.send('echo $((6 * 7))')).body).toContain('\n42\n');
});

test('a listed one is typed after a yes, and is shown and stored nowhere, also after a restart', async () => {
  await list(LISTED);
  const status = await app.call('remote_status');
  expect(status.text).toContain('${env:DEPLOY}');
  const sent = await app.approving(t.send('TOKEN=${env:DEPLOY}; echo $TOKEN | tee ~/given'));
  expect(readFileSync(join(place.home, 'given'), 'utf8')).toBe(`${token}\n`);
  expect(sent.card.warnings).toEqual([expect.stringContaining('the variable DEPLOY')]);
  expect(JSON.stringify(sent.card.sections)).toContain('TOKEN=${env:DEPLOY}');
  expect(sent.body).toContain('\n[masked:DEPLOY]\n');
  const read = [await t.read(), await t.read({ view: 'history' }), await t.close()];
  const shown = JSON.stringify([status, sent, read, await app.state(), app.assistant.stderr()]);
  await app.closeEngine();
  const stored = readdirSync(app.dataFolder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(app.dataFolder, name))
    .filter((file) => statSync(file).isFile())
    .map((file) => readFileSync(file, 'latin1'));
  expect([shown, ...stored].filter((text) => text.includes(token) || text.includes(key))).toEqual([]);

  const again = await during(startGatehouse({ dataFolder: app.dataFolder, desktop: app.desktop }));
  await again.owner('setLetIn', { serverId: app.serverId, on: true });
  const assistant = await again.connect();
  await assistant.acceptRules();
  expect((await assistant.call('remote_inspect', { command: 'cat given' })).body).toMatch(
    /^\[masked:\S+\]\n$/,
  );
});
