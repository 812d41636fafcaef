import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { Bench } from '../bench.ts';
import { openGatehouse, requireDone, type Gatehouse } from '../gatehouse.ts';
import { times } from '../report.ts';
import { interleave, timed } from '../timing.ts';

/** Chromium and V8 tidy up for most of a minute after a start. */
const SETTLE_MS = 45_000;
const IDLE_MS = 20_000;

/** Each entry has a login of its own at the one sshd. Those up to the tenth have the tag `ten`. */
async function addServers({ site }: Bench, gatehouse: Gatehouse, from: number, to: number) {
  const add = (number: number) =>
    gatehouse.addServer(`web-${number}`, site.distant, number <= 10 ? ['ten', 'all'] : ['all']);
  await add(from);
  const rest = Array.from({ length: to - from }, (_, index) => from + index + 1).values();
  const adding = async () => {
    for (const number of rest) await add(number);
  };
  await Promise.all(Array.from({ length: 8 }, adding));
}

export async function fleet(bench: Bench): Promise<void> {
  const { site, lifetime, report } = bench;
  const gatehouse = await openGatehouse(site, lifetime);
  const tally = join(site.server.home, 'tally');
  // Gatehouse does not read a script, so it previews and keeps nothing for it.
  const script = join(site.server.home, 'tally.sh');
  writeFileSync(script, `printf x >>${tally}`, { mode: 0o644 });
  const on =
    (server: string, count: number, command = `sh ${script}`) =>
    async () => {
      writeFileSync(tally, '');
      await site.server.run(`chmod 666 ${tally}`);
      return timed(
        () => gatehouse.call('remote_exec', { server, command }),
        (answer) => {
          requireDone(answer);
          assert.equal(readFileSync(tally, 'utf8').length, count, answer.text);
        },
      );
    };

  await addServers(bench, gatehouse, 1, 10);
  const usual = await gatehouse.cost(async () => {
    const [ten] = await interleave({ rounds: 5, warmUps: 2, restMs: 500 }, [on('tag:ten', 10)]);
    return ten.median;
  });
  await addServers(bench, gatehouse, 11, 100);
  async function besideOne(what: string, rounds: number, command?: string): Promise<number> {
    const own = gatehouse.profiled(on('tag:all', 100, command));
    // The rest lets the one machine that plays all hundred start their spare shells again.
    const [all, one] = await interleave({ rounds, warmUps: 1, restMs: 2000 }, [
      own.trial,
      on('web-1', 1, command),
    ]);
    const work = `${what} on 100 servers, warm, ${site.distant.name}`;
    report.row({
      work,
      target: 'within 10 times the time for one',
      gatehouse: String(all),
      beside: `on one server ${String(one)}`,
      ratio: `${times(all.median / one.median)} its time`,
      met: all.median <= 10 * one.median,
    });
    report.profile(work, own.profile());
    return all.median;
  }
  const tenfold = await gatehouse.cost(() => besideOne('One command', 5));
  report.growth(`One command on 10 servers, ${site.distant.name}`, usual, tenfold);
  await besideOne('One previewed and kept change', 3, `printf x >>${tally}`);
}

export async function idle(bench: Bench): Promise<void> {
  const gatehouse = await openGatehouse(bench.site, bench.lifetime);
  await addServers(bench, gatehouse, 1, 10);
  await pause(SETTLE_MS);
  const resting = gatehouse.profiled(() => pause(IDLE_MS, IDLE_MS));
  await resting.trial();
  const { Engine = NaN, Bridge = NaN, Window = NaN } = resting.profile();
  const percent = (100 * (Engine + Bridge + Window)) / IDLE_MS;
  bench.report.profile(`Idle for ${IDLE_MS / 1000} s`, resting.profile());
  const { servers } = await gatehouse.owner('state', {});
  assert.equal(servers.filter(({ connection }) => connection.state === 'connected').length, 10);
  bench.report.row({
    work: 'Idle, 10 servers let in',
    target: 'under 1% of a core',
    gatehouse: `${percent.toFixed(2)}% in all its processes`,
    met: percent < 1,
  });
}
