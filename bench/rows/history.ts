import assert from 'node:assert/strict';
import { SEED_SEARCHES, seedHistory } from '../../test/support/history-seed.ts';
import type { Bench } from '../bench.ts';
import { openGatehouse, ownerOf, startApp } from '../gatehouse.ts';
import { times } from '../report.ts';
import { run } from '../site.ts';
import { interleave, Sample, timed } from '../timing.ts';

const PAGE = 100;

/** "As with none" allows for noise: a fifth more, or a few milliseconds. */
const isAlike = (long: Sample, short: Sample) =>
  long.median <= Math.max(1.2 * short.median, short.median + 5);

async function dataFolderWith({ site, lifetime }: Bench, calls: number) {
  const dataFolder = site.folder(lifetime);
  const gatehouse = await openGatehouse(site, lifetime, dataFolder);
  const serverId = await gatehouse.addServer('shop', site.loopback);
  await gatehouse.app.close();
  if (calls > 0) seedHistory(dataFolder, calls, [serverId]);
  await run('sync', ['--file-system', dataFolder]);
  return { dataFolder, serverId };
}
type Seeded = Awaited<ReturnType<typeof dataFolderWith>>;

/** The kind of search with the highest median. */
async function slowestSearch({ site, lifetime }: Bench, { dataFolder, serverId }: Seeded) {
  const gatehouse = await openGatehouse(site, lifetime, dataFolder);
  await gatehouse.letIn(serverId, 'shop');
  let slowest = { name: '', sample: new Sample() };
  const cost = await gatehouse.cost(async () => {
    const trials = SEED_SEARCHES.map(
      ({ args, finds }) =>
        () =>
          timed(
            () => gatehouse.call('history_search', args),
            ({ isError, text }) => assert(!isError && text.includes(finds), text),
          ),
    );
    const samples = await interleave({ rounds: 5, warmUps: 1, restMs: 20 }, trials);
    for (const [index, sample] of samples.entries()) {
      if (index === 0 || sample.median > slowest.sample.median)
        slowest = { name: SEED_SEARCHES[index]?.name ?? '', sample };
    }
    return slowest.sample.median;
  });
  await gatehouse.app.close();
  return { ...slowest, cost };
}

/** Asks for pages of the Activity tab as the window does, from all along the history. */
async function scrolling({ site, lifetime }: Bench, { dataFolder, serverId }: Seeded, calls: number) {
  const app = await startApp(site, lifetime, dataFolder);
  let round = 0;
  return () => {
    const before = `j${Math.ceil((calls * (2 + (round++ % 9))) / 10)}`;
    return timed(
      () => ownerOf(app)('listCalls', { serverId, before, limit: PAGE }),
      (page) => assert.equal(page.length, PAGE),
    );
  };
}

export async function history(bench: Bench): Promise<void> {
  const { site, lifetime, report } = bench;
  const none = await dataFolderWith(bench, 0);
  const usual = await dataFolderWith(bench, 100_000);
  const million = await dataFolderWith(bench, 1_000_000);
  const work = 'History of 1,000,000 calls';

  const [tenth, { name, sample, cost }] = [
    await slowestSearch(bench, usual),
    await slowestSearch(bench, million),
  ];
  report.row({
    work: `${work}: search`,
    target: 'under 100 ms',
    gatehouse: `${String(sample)} for the slowest of ${SEED_SEARCHES.length} kinds, ${name}`,
    met: sample.median < 100,
  });
  report.growth('A search of 100,000 calls', tenth.cost, cost);

  const compare = (what: string, other: string, [long, short]: [Sample, Sample]) =>
    report.row({
      work: `${work}: ${what}`,
      target: 'as with none',
      gatehouse: String(long),
      beside: `${other} ${String(short)}`,
      ratio: `${times(long.median / short.median)} its time`,
      met: isAlike(long, short),
    });
  const starting = (seeded: Seeded) => () =>
    timed(
      () => startApp(site, lifetime, seeded.dataFolder),
      (app) => app.close(),
    );
  compare('start-up', 'with none', await interleave({ rounds: 5 }, [starting(million), starting(none)]));

  seedHistory(none.dataFolder, 1000, [none.serverId]);
  const pages = await interleave({ rounds: 27, warmUps: 5, restMs: 20 }, [
    await scrolling(bench, million, 1_000_000),
    await scrolling(bench, none, 1000),
  ]);
  compare(`scrolling by ${PAGE}`, 'with 1,000 calls', pages);
}
