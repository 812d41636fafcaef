import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { Bench } from '../bench.ts';
import { openGatehouse, requireDone } from '../gatehouse.ts';
import { peaksText, times, type Peaks } from '../report.ts';
import { logText } from '../samples.ts';
import { carrierOf, prepareShipment } from '../shipment.ts';
import { duration, interleave, timed, type Sample } from '../timing.ts';

const LINES_IN_10_MB = 80_000;
/** No peer masks its output, so the target is twice the rate that Gatehouse once had on two cores of AMD EPYC. */
const EARLIER_FLOOD_MS = 21_800;

const memoryRow = (work: string, peaks: Peaks) => ({
  work,
  target: 'engine under 300 MB, bridge under 150 MB',
  gatehouse: peaksText(peaks),
  met: peaks.engine < 300 && peaks.bridge < 150,
});

const promptRow = (work: string, sample: Sample) => ({
  work: `${work} during that flood`,
  target: 'within 200 ms',
  gatehouse: `${String(sample)}; slowest ${duration(sample.slowest)}`,
  met: sample.slowest <= 200,
});

export async function outputFlood({ site, lifetime, report }: Bench): Promise<void> {
  const gatehouse = await openGatehouse(site, lifetime);
  const serverId = await gatehouse.addServer('web', site.loopback);
  const log = join(site.server.home, 'access.log');
  writeFileSync(log, logText(LINES_IN_10_MB));

  const flood = (megabytes: number, meanwhile?: (job?: string) => Promise<void>) => () =>
    timed(
      async () => {
        const command = `for round in $(seq ${megabytes / 10}); do cat ${log}; done`;
        const started = await gatehouse.start('remote_exec', { command, wait_s: 0 });
        await meanwhile?.(started.headers.job);
        return gatehouse.finish(started);
      },
      (answer) => {
        requireDone(answer);
        assert.equal(Number(answer.headers.lines), (LINES_IN_10_MB * megabytes) / 10);
      },
    );

  const look = () => gatehouse.call('remote_inspect', { command: 'whoami' });
  const call = () => timed(look, ({ body, text }) => assert.equal(body.trim(), site.server.user, text));
  const switchOff = () =>
    timed(
      () => gatehouse.owner('setLetIn', { serverId, on: false }),
      async () => {
        assert.equal((await look()).headers.refused, 'not_let_in');
        await gatehouse.letIn(serverId, 'web');
      },
    );
  const prompt: ReturnType<typeof promptRow>[] = [];
  async function disturb(job?: string) {
    await pause(500);
    // The calls come first, while they still share the flood's connection.
    const [calls] = await interleave({ rounds: 10 }, [call]);
    const [switches] = await interleave({ rounds: 5 }, [switchOff]);
    const { headers } = await gatehouse.start('job_read', { job, wait_s: 0, output: 'minimal' });
    assert.equal(headers.status, 'running', 'The flood ended before the calls beside it.');
    prompt.push(promptRow('Switching off', switches), promptRow('Another call', calls));
  }

  const usual = await gatehouse.cost(flood(100));
  const own = gatehouse.profiled(flood(1000, disturb));
  const tenfold = await gatehouse.cost(own.trial);
  report.row({
    work: '1 GB of output, masked',
    target: `twice the rate of the earlier ${duration(EARLIER_FLOOD_MS)} on two cores of AMD EPYC`,
    gatehouse: duration(tenfold.ms),
    ratio: `${times(EARLIER_FLOOD_MS / tenfold.ms)} as fast`,
    met: 2 * tenfold.ms <= EARLIER_FLOOD_MS,
  });
  for (const row of [memoryRow('1 GB of output', tenfold), ...prompt]) report.row(row);
  report.profile('1 GB of output', own.profile());
  report.growth('100 MB of output', usual, tenfold);
}

export async function hugeFile(bench: Bench): Promise<void> {
  const { site, lifetime, report } = bench;
  const gatehouse = await openGatehouse(site, lifetime);
  await gatehouse.addServer('web', site.loopback);
  const usualTrial = await prepareShipment(bench, gatehouse, { mebibytes: 205 });
  const tenfoldTrial = await prepareShipment(bench, gatehouse, { mebibytes: 2050 });
  for (const direction of ['up', 'down'] as const) {
    const usual = await gatehouse.cost(usualTrial(carrierOf(gatehouse), direction));
    const tenfold = await gatehouse.cost(tenfoldTrial(carrierOf(gatehouse), direction));
    report.row(memoryRow(`A 2 GB file, ${direction}`, tenfold));
    report.growth(`A 200 MB file, ${direction}, loopback`, usual, tenfold);
  }
}
