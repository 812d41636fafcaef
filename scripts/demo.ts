/** Plays the main story with the real app, the real bridge, a real MCP client and a throw-away SSH server. */
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../main/contract/refusal.ts';
import { ownerOf } from '../test/support/app-owner.ts';
import { BRIDGE, launchApp } from '../test/support/app.ts';
import { connectAssistant, type Answer } from '../test/support/assistant.ts';
import { appEnvironment, makeFolder, startSshServer, type Defer } from './demo-stage.ts';

const SHOWN_LINES = 9;
let steps = 0;

function step(title: string): void {
  console.log(`\n${++steps}. ${title}`);
}

function say(who: 'owner' | 'assistant' | 'gatehouse', text: string): void {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  const cut = lines.length > SHOWN_LINES ? [`(${lines.length - SHOWN_LINES} more lines)`] : [];
  console.log(`   ${who.padEnd(11)}${[...lines.slice(0, SHOWN_LINES), ...cut].join(`\n${' '.repeat(14)}`)}`);
}

/** Prints the answer, and fails unless it has these headers. */
function expect(answer: Answer, headers: Record<string, string>): Answer {
  say('gatehouse', answer.text);
  assert.partialDeepStrictEqual(answer.headers, headers);
  return answer;
}

async function play(folder: string, defer: Defer): Promise<void> {
  const server = await startSshServer(folder, defer);
  const dataFolder = makeFolder(folder, 'data');
  const project = makeFolder(folder, 'project');
  const page = join(server.home, 'index.html');
  const cache = join(server.home, 'old-cache');
  writeFileSync(page, '<h1>Closed for the holidays</h1>\n');
  writeFileSync(cache, 'stale\n');

  const app = await launchApp({ env: await appEnvironment(folder, defer) }, dataFolder);
  defer(() => app.close());
  const owner = ownerOf(app.page);
  const assistant = await connectAssistant({
    bridgePath: BRIDGE,
    nodePath: process.execPath,
    dataFolder,
    folder: project,
    client: { name: 'demo-assistant', version: '1.0.0' },
  });
  defer(() => assistant.close());

  function call(tool: string, args: Record<string, unknown>): Promise<Answer> {
    say('assistant', `${tool} ${JSON.stringify(args)}`);
    const answer = assistant.call(tool, args);
    // A failure counts where the answer is awaited, which may be after the owner's part.
    answer.catch(() => undefined);
    return answer;
  }
  async function approved(waiting: Promise<Answer>): Promise<Answer> {
    say(
      'owner',
      `reads the card "${await owner.card.getByRole('heading').first().innerText()}" and approves`,
    );
    return owner.approve(waiting);
  }
  const look = () => call('remote_inspect', { command: 'ls', cwd: server.home });

  step('The owner adds a server. The switch is off, so the assistant is refused.');
  await owner.addServer('shop', server);
  say('owner', `adds "shop" at ${server.address}:${server.port} and trusts its key`);
  expect(await look(), { refused: 'not_let_in' });

  step('The owner lets the assistant in. First it must accept the rules.');
  await owner.letIn();
  say('owner', 'turns on "Let the assistant in"');
  const { rules_id } = expect(await look(), { refused: 'rules_not_accepted' }).headers;
  expect(await call('session_rules_accept', { rules_id }), { status: 'done' });

  step('Looking needs no approval.');
  assert.match(expect(await look(), { exit_code: '0' }).body, /old-cache/);

  step('A change waits for the owner, then runs.');
  const removal = call('remote_exec', {
    command: 'rm -v old-cache',
    cwd: server.home,
    reason: 'Free some space',
  });
  await owner.card.waitFor();
  assert.ok(existsSync(cache), 'The command ran before it was approved.');
  expect(await approved(removal), { exit_code: '0' });
  assert.ok(!existsSync(cache), 'The approved command did not run.');

  step('The assistant saves a file. The owner sees the difference first.');
  const content = '<h1>We are open</h1>\n';
  expect(await approved(call('remote_save', { remote_path: page, content })), { status: 'done' });
  assert.equal(readFileSync(page, 'utf8'), content);

  step('The assistant loads a copy into its own folder.');
  expect(await call('remote_load', { remote_path: page, local_path: 'copy.html' }), { status: 'done' });
  assert.equal(readFileSync(join(project, 'copy.html'), 'utf8'), content);

  step('The owner undoes the save.');
  await owner.open('Files');
  await owner.button('Undo').click();
  await owner.row('Undone').waitFor();
  assert.match(readFileSync(page, 'utf8'), /Closed/);
  say('owner', `presses Undo. The file reads ${readFileSync(page, 'utf8')}`);

  step('The owner switches off. The assistant is refused again.');
  await owner.open('Connection');
  await owner.door.uncheck();
  await owner.sees('No assistant is let in');
  say('owner', 'turns off "Let the assistant in"');
  expect(await look(), { refused: 'not_let_in' });

  console.log('\nEvery step held.');
}

const cleanUps: (() => unknown)[] = [];
let cleaning: Promise<void> | undefined;

function fail(error: unknown): void {
  console.error(`\nThe demo FAILED ${steps > 0 ? `at step ${steps}` : 'to start'}: ${messageOf(error)}`);
  process.exitCode = 1;
}

async function cleanUp(): Promise<void> {
  for (const undo of cleanUps.toReversed()) await Promise.resolve().then(undo).catch(fail);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => void (cleaning ??= cleanUp()).then(() => process.exit(130)));
}

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'gatehouse-demo-')));
process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
await play(folder, (undo) => cleanUps.push(undo)).catch((error: unknown) => {
  // An interruption pulls the parts away from under the story.
  if (!cleaning) fail(error);
});
await (cleaning ??= cleanUp());
