/** The mix of calls. Each kind of work leaves a trace from which its fate can be read without Gatehouse. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isOpen, type Client } from './client.ts';
import type { Dice } from './dice.ts';
import type { Ground } from './ground.ts';
import { LAST_LINE, lineOfShared, OLD, oneOf, RAN, type Deed } from './witness.ts';

export interface Turn {
  client: Client;
  ground: Ground;
  dice: Dice;
  tag: string;
}

type Expected = Pick<Deed, 'stateOf'> & Partial<Deed>;

const textOf = (tag: string, bytes: number) => `${tag} and filler\n`.repeat(Math.ceil(bytes / 20));

function follow({ ground, tag }: Turn, tool: string, path: string, expected: Expected): Deed {
  return ground.witness.follow({
    tag,
    tool,
    path: ground.server.inside(path),
    needsApproval: true,
    ...expected,
  });
}

async function attempt(turn: Turn, tool: string, path: string, args: object, expected: Expected) {
  const deed = follow(turn, tool, path, expected);
  return turn.client.conclude(deed, await turn.client.call(tool, { ...args }));
}

/** A script that notes its start and its end in its file. */
function script({ ground, dice, tag }: Turn, seconds: number) {
  const path = ground.roomyFile(tag);
  const exitCode = dice.pick([0, 0, 0, 1, 7]);
  const stateOf = oneOf({ old: OLD, begun: OLD + RAN, new: `${OLD}${RAN}end\n` });
  const command = `echo RAN >>${path}; sleep ${seconds}; echo end >>${path}; echo "from"-${tag}; exit ${exitCode}`;
  return { path, command, expected: { stateOf, exitCode, prints: `from-${tag}` } };
}

async function run(turn: Turn, seconds: number, more: object = {}) {
  const { path, command, expected } = script(turn, seconds);
  await attempt(turn, 'remote_exec', path, { command, ...more }, expected);
}

const command = (turn: Turn) =>
  run(turn, turn.dice.pick([0, 0, 0.05, 0.3]), {
    sudo: turn.dice.chance(0.1),
    wait_s: turn.dice.pick([0, 30, 30]),
  });
const detached = (turn: Turn) => run(turn, turn.dice.pick([0, 0.5]), { detach: true });
const timedOut = (turn: Turn) => run(turn, 2, { timeout_s: 0.2 });

async function cancelled(turn: Turn) {
  const { client, dice } = turn;
  const { path, command, expected } = script(turn, 2);
  const deed = follow(turn, 'remote_exec', path, expected);
  const started = await client.call('remote_exec', {
    command,
    detach: dice.chance(0.3),
    wait_s: dice.pick([0, 0.2]),
  });
  if (isOpen(started)) await client.call('job_cancel', { job: started?.headers.job });
  await client.conclude(deed, started);
}

/** An impatient client repeats a call that awaits the owner. */
async function repeated(turn: Turn) {
  const { client } = turn;
  const { path, command, expected } = script(turn, 0);
  const deed = follow(turn, 'remote_exec', path, expected);
  const first = await client.call('remote_exec', { command, wait_s: 0.03 });
  if (first?.headers.status === 'awaiting_owner') await client.call('remote_exec', { command });
  await client.conclude(deed, first);
}

async function saveAndUndo(turn: Turn) {
  const { ground, dice, tag } = turn;
  const isCramped = dice.chance(0.5);
  const remote_path = isCramped ? ground.crampedFile(tag) : ground.roomyFile(tag);
  const content = textOf(tag, dice.between(1, 12_000));
  const check = dice.pick([undefined, undefined, undefined, 'sleep 0.1', 'false']);
  const args = { remote_path, content, check, sudo: dice.chance(0.1) };
  const expected = { stateOf: oneOf({ old: OLD, new: content }), reversible: check !== undefined };
  const undoes = dice.chance(0.3);
  const saved = await attempt(turn, 'remote_save', remote_path, args, expected);
  if (!undoes || saved?.headers.status !== 'done') return;
  const back = { stateOf: oneOf({ old: content, new: OLD }) };
  await attempt(turn, 'remote_undo', remote_path, { change: saved.headers.change }, back);
}

async function upload(turn: Turn) {
  const { ground, dice, tag } = turn;
  const content = textOf(tag, dice.chance(0.05) ? 5_000_000 : dice.between(50_000, 400_000));
  const [local_path, remote_path] = [join(ground.project, 'up', tag), ground.roomyFile(tag)];
  mkdirSync(join(ground.project, 'up'), { recursive: true });
  writeFileSync(local_path, content);
  const expected = { stateOf: oneOf({ old: OLD, new: content }) };
  await attempt(turn, 'remote_save', remote_path, { local_path, remote_path }, expected);
}

async function uploadFolder(turn: Turn) {
  const { ground, dice, tag } = turn;
  const [local_path, remote_path] = [join(ground.project, 'up', tag), join(ground.roomy, tag)];
  const files = Object.fromEntries([...'abcde'].map((name) => [name, textOf(tag, dice.between(1, 30_000))]));
  mkdirSync(local_path, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(local_path, name), text);
  const expected = { stateOf: oneOf({ old: null, new: files }) };
  await attempt(turn, 'remote_save', remote_path, { local_path, remote_path }, expected);
}

/** The edit would match again, so a second run shows. */
async function edit(turn: Turn) {
  const { ground, dice, tag } = turn;
  const path = dice.chance(0.5) ? ground.crampedFile(tag) : ground.roomyFile(tag);
  const args = { path, old_text: OLD, new_text: OLD + RAN };
  await attempt(turn, 'remote_edit', path, args, { stateOf: oneOf({ old: OLD, new: OLD + RAN }) });
}

/** All clients add their lines to one file, where a lost update shows as a false success. */
async function editShared(turn: Turn) {
  const { ground, tag } = turn;
  const args = { path: ground.shared, old_text: LAST_LINE, new_text: `${tag}\n${LAST_LINE}`, reason: tag };
  await attempt(turn, 'remote_edit', ground.shared, args, { stateOf: lineOfShared(tag) });
}

async function read(turn: Turn) {
  const { ground, dice, tag } = turn;
  const prints = textOf(tag, dice.between(1, 1500));
  const path = ground.roomyFile(tag, prints);
  const expected = {
    stateOf: oneOf({ old: null, new: prints }),
    needsApproval: false,
    readsOnly: true,
    prints,
  };
  await (dice.chance(0.7)
    ? attempt(turn, 'remote_inspect', path, { command: `cat ${path}` }, { ...expected, exitCode: 0 })
    : attempt(turn, 'remote_read', path, { path }, expected));
}

async function load(turn: Turn) {
  const { ground, dice, tag } = turn;
  const content = textOf(tag, dice.between(1, 300_000));
  const [remote_path, local_path] = [ground.roomyFile(tag, content), join(ground.project, tag)];
  const expected = { path: local_path, stateOf: oneOf({ old: null, new: content }), needsApproval: false };
  await attempt(turn, 'remote_load', remote_path, { remote_path, local_path }, expected);
}

async function terminal(turn: Turn) {
  const { client, tag } = turn;
  const { path, command, expected } = script(turn, 0.1);
  const deed = follow(turn, 'terminal_send', path, expected);
  const opened = await client.call('terminal_open', { reason: tag });
  if (opened?.headers.status !== 'done') return;
  const { terminal } = opened.headers;
  const sent = await client.call('terminal_send', { terminal, text: `(${command})` });
  // A send that is done has typed. Only the end of the command says more.
  if (sent?.headers.status !== 'done' || sent.headers.ended_by === 'command_end')
    await client.conclude(deed, sent);
  await client.call('terminal_close', { terminal });
}

/** The run of a recipe is on record as its step, a command. */
async function recipe(turn: Turn) {
  const { client } = turn;
  const { path, command, expected } = script(turn, 0.05);
  const deed = follow(turn, 'remote_exec', path, expected);
  const name = `recipe-${client.number}`;
  const saved = await client.call('recipe_save', { name, script: command });
  if (saved?.headers.status === 'done')
    await client.conclude(deed, await client.call('recipe_run', { name }));
}

async function taskAndRollBack(turn: Turn) {
  const { client, ground, tag } = turn;
  const task = (await client.call('task_update', { goal: `Edit ${tag}` }))?.headers.task;
  if (!task) return;
  const path = ground.roomyFile(tag);
  const args = { path, old_text: OLD, new_text: OLD + RAN, task };
  const edited = await attempt(turn, 'remote_edit', path, args, {
    stateOf: oneOf({ old: OLD, new: OLD + RAN }),
  });
  await client.call('task_update', { task, status: 'failed' });
  if (edited?.headers.status !== 'done') return;
  await attempt(turn, 'remote_undo', path, { task }, { stateOf: oneOf({ old: OLD + RAN, new: OLD }) });
}

const search = ({ client, dice }: Turn) =>
  client.call('history_search', { query: dice.pick(['RAN', 'filler', 'work']) });
const status = ({ client }: Turn) => client.call('remote_status');

const SHARES: [number, (turn: Turn) => Promise<unknown>][] = [
  [20, command],
  [4, detached],
  [1, timedOut],
  [3, cancelled],
  [4, repeated],
  [12, saveAndUndo],
  [4, upload],
  [3, uploadFolder],
  [7, edit],
  [5, editShared],
  [22, read],
  [5, load],
  [3, terminal],
  [3, recipe],
  [3, taskAndRollBack],
  [2, search],
  [2, status],
];

export const MIX = SHARES.flatMap(([share, work]) => Array<typeof work>(share).fill(work));
