import type { Bench } from '../bench.ts';
import { openGatehouse } from '../gatehouse.ts';
import { openOpenSsh } from '../openssh.ts';
import { times } from '../report.ts';
import { carrierOf, prepareShipment } from '../shipment.ts';
import type { Link } from '../site.ts';
import { interleave, type Rounds } from '../timing.ts';

interface Contest extends Rounds {
  what: string;
  content: Parameters<typeof prepareShipment>[2];
  link: Link;
  peer: 'sftp' | 'rsync';
  target: string;
  /** The least speed that meets the target, as a multiple of the peer's. */
  speed: number;
}

async function compete(bench: Bench, contest: Contest): Promise<void> {
  const { site, lifetime, report } = bench;
  const { link, peer } = contest;
  const gatehouse = await openGatehouse(site, lifetime);
  await gatehouse.addServer('web', link);
  const { plain, shared } = await openOpenSsh(site, lifetime, link);
  const trialOf = await prepareShipment(bench, gatehouse, contest.content);
  for (const direction of ['up', 'down'] as const) {
    const own = gatehouse.profiled(trialOf(carrierOf(gatehouse), direction));
    const [ours, theirs, warm] = await interleave(contest, [
      own.trial,
      trialOf(plain[peer], direction),
      trialOf(shared[peer], direction),
    ]);
    const work = `${contest.what}, ${direction}, ${link.name}`;
    report.profile(work, own.profile());
    report.row({
      work,
      target: `${contest.target}, with ControlMaster`,
      gatehouse: String(ours),
      beside: `\`${peer}\` ${String(theirs)}; with ControlMaster ${String(warm)}`,
      ratio: `${times(warm.median / ours.median)} as fast`,
      met: warm.median >= contest.speed * ours.median,
    });
  }
}

const LARGE = { what: '256 MB file', content: { mebibytes: 256 }, peer: 'sftp', rounds: 3 } as const;

export const distantFile = (bench: Bench) =>
  compete(bench, { ...LARGE, link: bench.site.distant, target: 'twice OpenSSH `sftp`', speed: 2 });

export const nearFile = (bench: Bench) =>
  compete(bench, { ...LARGE, link: bench.site.loopback, target: '0.4 of `sftp` or better', speed: 0.4 });

export const smallFiles = (bench: Bench) =>
  compete(bench, {
    what: '2,000 small files',
    content: { files: 2000 },
    link: bench.site.distant,
    peer: 'rsync',
    target: 'no slower than `rsync`',
    speed: 1,
    rounds: 5,
    warmUps: 1,
  });

export async function manyFiles(bench: Bench): Promise<void> {
  const { site, lifetime, report } = bench;
  const gatehouse = await openGatehouse(site, lifetime);
  await gatehouse.addServer('web', site.distant);
  async function costsOf(files: number) {
    const trialOf = await prepareShipment(bench, gatehouse, { files });
    const up = await gatehouse.cost(trialOf(carrierOf(gatehouse), 'up'));
    return { up, down: await gatehouse.cost(trialOf(carrierOf(gatehouse), 'down')) };
  }
  await costsOf(200);
  const [usual, tenfold] = [await costsOf(2000), await costsOf(20_000)];
  for (const direction of ['up', 'down'] as const)
    report.growth(
      `2,000 small files, ${direction}, ${site.distant.name}`,
      usual[direction],
      tenfold[direction],
    );
}
