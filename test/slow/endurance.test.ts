/** The short form of `npm run endure`. Then its traces are spoilt, one at a time, to show that each check can fail. */
import { appendFileSync, cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { broken, SLACK } from '../endurance/checks.ts';
import { historyFile, type Evidence } from '../endurance/evidence.ts';
import { FAULTS } from '../endurance/faults.ts';
import { endure, FEWEST_CALLS, type Run } from '../endurance/run.ts';
import { OLD, RAN, type Deed } from '../endurance/witness.ts';

const undo = new AsyncDisposableStack();
let run: Run;

beforeAll(async () => {
  const programs = { bridgePath: inject('bridgePath'), nodePath: inject('nodePath') };
  run = await endure({ seed: 1, calls: FEWEST_CALLS, ...programs }, undo);
}, 400_000);
afterAll(() => undo.disposeAsync());

test('five clients work through every kind of fault, and every promise holds', () => {
  const evidence = run.evidence();
  expect(broken(evidence)).toEqual({});
  expect(Object.keys(FAULTS).filter((fault) => !run.faults.some((met) => met === fault))).toEqual([
    'link frozen until it is given up',
  ]);
  expect(evidence.log.length).toBeGreaterThanOrEqual(FEWEST_CALLS);
  expect(evidence.deeds.filter(({ told }) => told?.status === 'done').length).toBeGreaterThan(20);
  expect(run.answers.denied).toBeGreaterThan(0);
});

describe('the checks notice', () => {
  const used = new Set<Deed>();
  function aDeed(tool: string, outcome: string): Deed {
    const deed = run.ground.witness.deeds.find(
      (one) =>
        one.tool === tool &&
        (one.told?.refusal ?? one.told?.status) === outcome &&
        !one.last &&
        !used.has(one),
    )!;
    used.add(deed);
    return deed;
  }
  const casesOf = (check: string, changes: Partial<Evidence> = {}) =>
    broken({ ...run.evidence(), ...changes })[check]?.join('\n') ?? '';
  function inHistory(statement: string) {
    using database = new DatabaseSync(historyFile(run.ground));
    expect(database.prepare(statement).run().changes).toBeGreaterThan(0);
  }

  test('a command that ran twice', () => {
    const { path, tag } = aDeed('remote_exec', 'done');
    appendFileSync(path, RAN);
    expect(casesOf('no change ran twice')).toContain(tag);
  });

  test('a file that was saved twice', () => {
    const { path, tag } = aDeed('remote_save', 'done');
    renameSync(path, `${path}-first`);
    cpSync(`${path}-first`, path, { recursive: true });
    rmSync(`${path}-first`, { recursive: true });
    expect(casesOf('no change ran twice')).toContain(tag);
  });

  test('a denied command that ran', () => {
    const deed = run.ground.witness.deeds.find((one) => one.tool === 'remote_exec' && !one.approvedAt)!;
    appendFileSync(deed.path, RAN);
    expect(casesOf('no change ran unapproved')).toContain(deed.tag);
    expect(casesOf('every call is on record')).toContain(`${deed.tag} (remote_exec) ran with no intent`);
  });

  test('a success that left no trace, in the result and in the history', () => {
    const { path, tag } = aDeed('remote_exec', 'done');
    writeFileSync(path, OLD);
    expect(casesOf('no false result')).toContain(`${tag} (remote_exec) is done, but`);
    expect(casesOf('no false result')).toContain(`${tag} (remote_exec) in the history`);
  });

  test('a file that was torn for a moment', async () => {
    const deed = aDeed('remote_exec', 'done');
    const whole = readFileSync(deed.path);
    writeFileSync(deed.path, whole.subarray(0, 2));
    await expect.poll(() => deed.seen.has('torn')).toBe(true);
    writeFileSync(deed.path, whole);
    expect(casesOf('no torn file')).toContain(deed.tag);
  });

  test('a process and temporary files on the server', async () => {
    const { server, cramped } = run.ground;
    const paths = [`${cramped}/.gatehouse-0a`, '/var/tmp/left', `${server.home}/.gatehouse/jobs/left`];
    await server.run(`mkdir -p ${paths.join(' ')}; sleep 350 >/dev/null 2>&1 &`);
    await expect.poll(() => casesOf('no stray process')).toBe('sleep 350');
    expect(casesOf('no temporary file').split('\n')).toEqual(paths);
  });

  test('a call that is missing from the history, and one without an outcome', () => {
    const { job, tool, client } = run.evidence().log.findLast((sent) => sent.job)!;
    inHistory(`DELETE FROM calls WHERE id = ${job!.slice(1)}`);
    inHistory(`UPDATE calls SET record = json_set(record, '$.endedAt', NULL) WHERE id = 1`);
    expect(casesOf('every call is on record')).toMatch(
      new RegExp(`^${tool} .* of ${client}, .* no row$`, 'm'),
    );
    expect(casesOf('every call is on record')).toMatch(/^j1 .* no outcome$/m);
  });

  test('a call that got past the switch, and a bridge that died by itself', () => {
    const sent = run
      .evidence()
      .log.find(({ tool, outcome }) => tool === 'remote_exec' && outcome === 'done')!;
    expect(casesOf('nothing got past the switch', { log: [{ ...sent, whileOff: true }] })).toContain(
      sent.tag,
    );
    expect(casesOf('nothing crashed or hung', { log: [{ ...sent, outcome: 'lost' }] })).toContain(sent.tag);
  });

  test.each(Object.entries(SLACK))('growth in %s', (name, slack) => {
    const first = run.evidence().gauges.at(-1)!;
    const gauges = [first, first, { ...first, [name]: first[name] + slack + 1 }];
    expect(casesOf('memory, descriptors and channels are flat', { gauges })).toContain(name);
  });
});
