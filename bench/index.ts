/** `npm run bench [-- ROW…]`: prints the tables of docs/performance.md. Progress goes to stderr. */
import { messageOf } from '../main/contract/refusal.ts';
import type { Bench } from './bench.ts';
import { Lifetime } from './lifetime.ts';
import { installPeers, PEER_PACKAGES } from './peers.ts';
import { Report } from './report.ts';
import { largeChange, smallChange } from './rows/changes.ts';
import { distantCommand, edit, nearCommand } from './rows/commands.ts';
import { databaseRead, manyRows } from './rows/databases.ts';
import { smallDeploy, wholeDeploy } from './rows/deploys.ts';
import { fleet, idle } from './rows/fleet.ts';
import { hugeFile, outputFlood } from './rows/floods.ts';
import { history } from './rows/history.ts';
import { firstFigures, openOverview } from './rows/overview.ts';
import { bridgeStart } from './rows/start.ts';
import { systemSsh } from './rows/system-ssh.ts';
import { distantFile, manyFiles, nearFile, smallFiles } from './rows/transfers.ts';
import { tunnel } from './rows/tunnels.ts';
import { NODE, openSite, run } from './site.ts';
import { duration } from './timing.ts';

const ROWS: Record<string, (bench: Bench) => Promise<void>> = {
  command: distantCommand,
  'command-loopback': nearCommand,
  edit,
  change: smallChange,
  'large-change': largeChange,
  file: distantFile,
  'file-loopback': nearFile,
  'small-files': smallFiles,
  deploy: smallDeploy,
  'whole-deploy': wholeDeploy,
  'many-files': manyFiles,
  'system-ssh': systemSsh,
  tunnel,
  start: bridgeStart,
  output: outputFlood,
  'huge-file': hugeFile,
  fleet,
  'database-read': databaseRead,
  'many-rows': manyRows,
  history,
  'first-figures': firstFigures,
  'open-overview': openOverview,
  idle,
};

async function software(): Promise<string[]> {
  const said = async (program: string, flag: string, version: RegExp) => {
    const { stdout, stderr } = await run(program, [flag]);
    return version.exec(stdout + stderr)?.[0] ?? 'unknown';
  };
  return [
    `Electron ${process.versions.electron}`,
    `Node ${await said(NODE, '--version', /[\d.]+/)} for the bridge and the peers`,
    `OpenSSH ${await said('ssh', '-V', /[\d.p]{3,}/)}`,
    `rsync ${await said('rsync', '--version', /[\d.]+/)}`,
    ...PEER_PACKAGES.map((name) => name.replace('@', ' ')),
  ];
}

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !Object.hasOwn(ROWS, name));
if (unknown !== undefined) {
  console.error(`There is no row "${unknown}". The rows are ${Object.keys(ROWS).join(', ')}.`);
  process.exit(2);
}

const [whole, lifetime] = [new Lifetime(), new Lifetime()];
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void lifetime.end().then(() => whole.end().then(() => process.exit(130))));
}

try {
  const site = await openSite(whole);
  const report = new Report();
  let installing: Promise<string> | undefined;
  const peerModules = () => (installing ??= installPeers(site.folder()));
  for (const [name, measure] of Object.entries(ROWS)) {
    if (chosen.length > 0 && !chosen.includes(name)) continue;
    const start = performance.now();
    try {
      await measure({ site, lifetime, report, peerModules });
    } catch (error) {
      // A wrong result fails the run. A missed target is only reported.
      process.exitCode = 1;
      console.error(error);
      const cause = messageOf(error).replace(/[\s|]+/g, ' ');
      report.row({ work: name, target: '', gatehouse: `failed: ${cause.slice(0, 200)}`, met: false });
    }
    await lifetime.end();
    console.error(`${name}: ${duration(performance.now() - start)}`);
  }
  console.log(report.markdown(await software()));
} finally {
  await whole.end();
}
