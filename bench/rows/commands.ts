import assert from 'node:assert/strict';
import { chownSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bench } from '../bench.ts';
import { openGatehouse, requireDone } from '../gatehouse.ts';
import { openOpenSsh } from '../openssh.ts';
import { connect, peersOn, textOf, type Peer } from '../peers.ts';
import { times } from '../report.ts';
import { ROUND_TRIP_MS, type Link } from '../site.ts';
import { interleave, timed } from '../timing.ts';

/** The answer is not in the command, so a result that only repeats the command does not pass. */
const [COMMAND, PRINTED] = ['printf %s 932 18', '93218'];

async function race({ site, lifetime, report, peerModules }: Bench, link: Link) {
  const gatehouse = await openGatehouse(site, lifetime);
  await gatehouse.addServer('web', link);
  const { shared } = await openOpenSsh(site, lifetime, link);
  const verify = (text: string) => assert(text.includes(PRINTED), text);
  async function trialOf(peer: Peer) {
    const client = await connect(peer.start);
    lifetime.atEnd(() => client.close());
    return () => timed(() => client.callTool(peer.call(COMMAND)).then(textOf), verify);
  }
  const [one, other] = peersOn(site, lifetime, await peerModules(), link);
  const own = gatehouse.profiled(() =>
    timed(
      () => gatehouse.call('remote_exec', { command: COMMAND }),
      (answer) => {
        requireDone(answer);
        verify(answer.body);
      },
    ),
  );
  const [ours, ssh, first, second] = await interleave({ rounds: 25, warmUps: 5 }, [
    own.trial,
    () => timed(() => shared.ssh(COMMAND), verify),
    await trialOf(one),
    await trialOf(other),
  ]);
  const work = `Warm command, ${link.name}`;
  report.profile(work, own.profile());
  const [backToBack] = await interleave({ rounds: 50, restMs: 0 }, [own.trial]);
  return {
    ours,
    ssh: ssh.median,
    fastestPeer: Math.min(first.median, second.median),
    row: {
      work,
      gatehouse: `${String(ours)}; back to back ${String(backToBack)}`,
      beside: `\`ssh\` with ControlMaster ${String(ssh)}; \`${one.name}\` ${String(first)}; \`${other.name}\` ${String(second)}`,
    },
  };
}

export async function distantCommand(bench: Bench): Promise<void> {
  const { ours, ssh, row } = await race(bench, bench.site.distant);
  bench.report.row({
    ...row,
    target: 'one round trip + 6 ms',
    ratio: `${times(ssh / ours.median)} as fast as \`ssh\``,
    met: ours.median <= ROUND_TRIP_MS + 6,
  });
}

export async function nearCommand(bench: Bench): Promise<void> {
  const { ours, fastestPeer, row } = await race(bench, bench.site.loopback);
  bench.report.row({
    ...row,
    target: '8 times as fast as the fastest MCP peer',
    ratio: `${times(fastestPeer / ours.median)} as fast`,
    met: fastestPeer >= 8 * ours.median,
  });
}

export async function edit({ site, lifetime, report }: Bench): Promise<void> {
  const gatehouse = await openGatehouse(site, lifetime);
  await gatehouse.addServer('web', site.distant);
  const path = join(site.server.home, 'site.conf');
  const content = (version: number) => `${'location / { root /srv; }\n'.repeat(40)}workers ${version};\n`;
  let version = 0;
  writeFileSync(path, content(version));
  chownSync(path, site.server.uid, site.server.gid);
  const own = gatehouse.profiled(() => {
    const change = { old_text: `workers ${version};`, new_text: `workers ${++version};` };
    return timed(
      () => gatehouse.call('remote_edit', { path, ...change }),
      (answer) => {
        requireDone(answer);
        assert(answer.headers.change, answer.text);
        assert.equal(readFileSync(path, 'utf8'), content(version));
      },
    );
  });
  const [ours] = await interleave({ rounds: 25, warmUps: 3 }, [own.trial]);
  const work = `\`remote_edit\` of a small file, backup included, ${site.distant.name}`;
  report.profile(work, own.profile());
  report.row({
    work,
    target: '4 round trips or fewer',
    gatehouse: String(ours),
    ratio: `the time of ${(ours.median / ROUND_TRIP_MS).toFixed(1)} round trips`,
    met: ours.median <= 4 * ROUND_TRIP_MS,
  });
}
