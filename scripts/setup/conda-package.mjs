import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ASIDE, Failure, ROOT, run, say } from '../run.mjs';

/**
 * One build of a program from conda-forge, which tests find in `.cache`.
 * @param {{ title: string, spec: string, sha256: string, command: string }} program `command` installs it.
 */
export function condaPackage({ title, spec, sha256, command }) {
  const prefix = join(ROOT, '.cache', spec.replace(/=.*/, ''));
  const stamp = join(prefix, 'installed');
  const isInstalled = () => existsSync(stamp) && readFileSync(stamp, 'utf8') === sha256;

  /** The folder that holds its `bin`. */
  function folder() {
    if (isInstalled()) return prefix;
    throw new Error(`${title} is not set up. With micromamba on the PATH, run: ${command}`);
  }

  async function install() {
    if (isInstalled()) return;
    if (process.arch !== 'x64' || spawnSync('micromamba', ['--version']).error) {
      say(`The tests against ${title} will fail: it is installed with micromamba, on x64.`);
      return;
    }
    say(`Installing ${title} from conda-forge, for the tests.`);
    rmSync(prefix, { recursive: true, force: true });
    const channel = ['--override-channels', '-c', 'conda-forge'];
    await run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, spec], {
      stdio: ASIDE,
    });
    // micromamba has checked the archive against this record.
    const record = readFileSync(join(prefix, 'conda-meta', `${spec.replaceAll('=', '-')}.json`), 'utf8');
    if (!record.includes(sha256)) throw new Failure(`${spec} does not have the expected checksum.`);
    writeFileSync(stamp, sha256);
  }
  return { folder, install };
}
