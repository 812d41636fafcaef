import assert from 'node:assert/strict';
import type { Bench } from '../bench.ts';
import { openGatehouse, requireDone } from '../gatehouse.ts';
import { times } from '../report.ts';
import { carrierOf, prepareShipment } from '../shipment.ts';
import { interleave, timed, type Rounds, type Trial } from '../timing.ts';

/** One server through each of the two SSH clients. */
export async function systemSsh(bench: Bench): Promise<void> {
  const { site, lifetime, report } = bench;
  const gatehouse = await openGatehouse(site, lifetime);
  await gatehouse.addServer('system', site.distant, [], false, 'system');
  await gatehouse.addServer('built-in', site.distant);

  async function compare(work: string, rounds: Rounds, trialOn: (server: string) => Trial) {
    const [system, builtIn] = await interleave(rounds, [trialOn('system'), trialOn('built-in')]);
    report.row({
      work: `${work} with the system's ssh, ${site.distant.name}`,
      target: 'at least half as fast as with the built-in client',
      gatehouse: String(system),
      beside: `the built-in client ${String(builtIn)}`,
      ratio: `${times(builtIn.median / system.median)} as fast`,
      met: system.median <= 2 * builtIn.median,
    });
  }

  await compare(
    'Warm command',
    { rounds: 25, warmUps: 5 },
    (server) => () =>
      timed(
        () => gatehouse.call('remote_exec', { server, command: 'printf %s 932 18' }),
        (answer) => {
          requireDone(answer);
          assert(answer.body.includes('93218'), answer.text);
        },
      ),
  );
  const trialOf = await prepareShipment(bench, gatehouse, { mebibytes: 64 });
  for (const direction of ['up', 'down'] as const)
    await compare(`64 MB file, ${direction},`, { rounds: 3 }, (server) =>
      trialOf(carrierOf(gatehouse, server), direction),
    );
}
