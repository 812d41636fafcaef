import assert from 'node:assert/strict';
import type { StdioServerParameters } from '@modelcontextprotocol/sdk/client/stdio.js';
import { BRIDGE } from '../../test/support/app.ts';
import type { Bench } from '../bench.ts';
import { startApp } from '../gatehouse.ts';
import { connect, peersOn } from '../peers.ts';
import { times } from '../report.ts';
import { NODE } from '../site.ts';
import { interleave, timed } from '../timing.ts';

export async function bridgeStart({ site, lifetime, report, peerModules }: Bench): Promise<void> {
  const [dataFolder, home] = [site.folder(lifetime), site.folder(lifetime)];
  await startApp(site, lifetime, dataFolder);
  const [peer] = peersOn(site, lifetime, await peerModules(), site.loopback);
  const bridge = {
    command: NODE,
    args: [BRIDGE],
    cwd: home,
    env: { HOME: home, GATEHOUSE_HOME: dataFolder },
  };
  let bytes = 0;
  const trialOf = (start: StdioServerParameters) => () =>
    timed(
      async () => {
        const client = await connect(start);
        return { client, list: await client.listTools() };
      },
      async ({ client, list }) => {
        await client.close();
        assert(list.tools.length > 10, 'Tools are missing from the list.');
        if (start === bridge) bytes = Buffer.byteLength(JSON.stringify(list));
      },
    );
  const [ours, theirs] = await interleave({ rounds: 11, warmUps: 1 }, [trialOf(bridge), trialOf(peer.start)]);
  report.row({
    work: 'Bridge start to `tools/list`',
    target: "0.6 of `ssh-mcp`'s time; under 28,000 bytes",
    gatehouse: `${String(ours)}; ${bytes.toLocaleString('en')} bytes`,
    beside: `\`${peer.name}\` ${String(theirs)}`,
    ratio: `${times(ours.median / theirs.median)} its time`,
    met: ours.median <= 0.6 * theirs.median && bytes < 28_000,
  });
}
