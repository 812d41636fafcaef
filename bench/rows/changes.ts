/** What it costs to preview a command, to keep its files, to compare afterwards and to undo it. */
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { Bench } from '../bench.ts';
import { openGatehouse, requireDone } from '../gatehouse.ts';
import { ROUND_TRIP_MS } from '../site.ts';
import { duration, interleave, Sample, timed } from '../timing.ts';

const MOST_ADDED_MS = 2 * ROUND_TRIP_MS + 150;
const WARM_UPS = 3;
const FILES = 20_000;

export async function smallChange({ site, lifetime, report }: Bench): Promise<void> {
  const gatehouse = await openGatehouse(site, lifetime);
  await gatehouse.addServer('user', site.distant);
  await gatehouse.addServer('root', site.distant, [], true);
  const { home, user } = site.server;
  const path = join(home, 'workers.conf');
  await site.server.run(
    `cd ${home}; echo 'workers 0' >${path}; echo 'sed -i "$@"' >edit.sh; chown ${user} ${path} edit.sh`,
  );
  let version = 0;
  /** `run` is the part of each call that follows its preview. */
  function edits(server: string, program: string, undo: string) {
    const run = new Sample();
    let warmUps = WARM_UPS;
    async function trial() {
      const command = `${program} 's/workers .*/workers ${++version}/' ${path}`;
      let job = '';
      const took = await timed(
        () => gatehouse.call('remote_exec', { server, command }),
        (answer) => {
          requireDone(answer);
          assert.equal(answer.headers.undo, undo, answer.text);
          assert.equal(readFileSync(path, 'utf8'), `workers ${version}\n`);
          job = answer.headers.job ?? '';
        },
      );
      const { ranAt, endedAt } = (await gatehouse.owner('readCall', { job })).call;
      assert(ranAt && endedAt);
      if (warmUps-- <= 0) run.add(endedAt - ranAt);
      return took;
    }
    return { trial, run };
  }
  // Gatehouse does not read a script, so without root it previews, keeps and compares nothing.
  const [bare, asUser, asRoot] = [
    edits('user', 'sh edit.sh', 'none'),
    edits('user', 'sed -i', 'full'),
    edits('root', 'sed -i', 'full'),
  ];
  const [, userCall, rootCall] = await interleave({ rounds: 25, warmUps: WARM_UPS }, [
    bare.trial,
    asUser.trial,
    asRoot.trial,
  ]);
  for (const [how, call, { run }] of [
    ['', userCall, asUser],
    [' as root, with `/etc` compared', rootCall, asRoot],
  ] as const) {
    const added = run.median - bare.run.median;
    report.row({
      work: `\`sed -i\` of a small file${how}, ${site.distant.name}`,
      target: 'keeping and comparing add at most two round trips + 150 ms',
      gatehouse: `${String(call)}; after the preview ${String(run)}`,
      beside: `the edit alone ${String(bare.run)}`,
      ratio: `${duration(added)} added`,
      met: added <= MOST_ADDED_MS,
    });
  }
}

export async function largeChange({ site, lifetime, report }: Bench): Promise<void> {
  const gatehouse = await openGatehouse(site, lifetime);
  const { owner } = gatehouse;
  const serverId = await gatehouse.addServer('web', site.distant);
  await owner('setAccess', { serverId, level: 'ask_here', timeLimitMinutes: null });
  const folder = join(site.server.home, 'sessions');
  await site.server.run(
    `mkdir ${folder}; cd ${folder}; seq ${FILES} | split -l 1 -a 5 -d - sess_; chown -R ${site.server.user}: .`,
  );
  lifetime.atEnd(() => site.server.run(`rm -rf ${folder}`));
  async function nextCard() {
    for (; ; await pause(10)) {
      const [card] = (await owner('state', {})).approvals;
      if (card) return card;
    }
  }
  const approve = async <Answer>(call: Promise<Answer>, job: string) =>
    owner('approve', { job }).then(() => call);

  const [shown, run, undone] = [new Sample(), new Sample(), new Sample()];
  for (let round = 0; round < 5; round++) {
    await pause(500);
    const start = performance.now();
    const deleting = gatehouse.call('remote_exec', { command: `rm -r ${folder}` });
    const card = await nextCard();
    shown.add(performance.now() - start);
    assert(card.effects[0]?.includes('with 20,000 files'), card.effects.join());
    run.add(await timed(() => approve(deleting, card.job), requireDone));
    assert(!existsSync(folder));
    const { change } = (await deleting).headers;
    undone.add(
      await timed(async () => {
        const undoing = gatehouse.call('remote_undo', { change });
        return approve(undoing, (await nextCard()).job);
      }, requireDone),
    );
    assert.equal(readdirSync(folder).length, FILES);
  }
  report.row({
    work: `The card for deleting 20,000 files, ${site.distant.name}`,
    target: 'within 1 s',
    gatehouse: String(shown),
    beside: `from the yes to the result ${String(run)}; the undo, with its card, ${String(undone)}`,
    met: shown.median <= 1000,
  });
}
