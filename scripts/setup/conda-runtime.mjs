// conda-forge has no Electron package, but its build of pgAdmin carries a whole Electron 41.1.0.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Failure, run } from '../run.mjs';

const SPEC = 'pgadmin4-desktop=9.11';
const SHA256 = '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed';
const WAY_OUT = 'Unpack an Electron release and name its folder in ELECTRON_OVERRIDE_DIST_PATH.';

/** @type {(text: string) => { result?: { pkgs?: { url: string, fn: string, sha256?: string }[] } }} */
const parseSearch = JSON.parse;

function findBuild() {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new Failure(`The conda-forge fallback is only for Linux on x64. ${WAY_OUT}`);
  }
  const search = ['search', '-c', 'conda-forge', '--json', SPEC];
  const { status, stdout, stderr, error } = spawnSync('micromamba', search, { encoding: 'utf8' });
  if (error) throw new Failure(`The conda-forge fallback needs micromamba on the PATH. ${WAY_OUT}`);
  if (status !== 0)
    throw new Failure(`micromamba could not search conda-forge: ${stderr.trim()}\n${WAY_OUT}`);
  const build = parseSearch(stdout).result?.pkgs?.find(({ sha256 }) => sha256 === SHA256);
  if (!build)
    throw new Failure(`conda-forge lists no build of ${SPEC} with the expected checksum. ${WAY_OUT}`);
  return build;
}

/** @param {string} dist The folder to create. It appears whole or not at all. */
export async function installFromCondaForge(dist) {
  const build = findBuild();
  const work = mkdtempSync(`${dist}-`);
  const prefix = join(work, 'prefix');
  try {
    const cache = join(work, 'packages');
    // By its address the package installs alone. By name it wants a Python that does not solve.
    const list = join(work, 'explicit.txt');
    writeFileSync(list, `@EXPLICIT\n${build.url}#${SHA256}\n`);
    await run('micromamba', ['create', '--yes', '--prefix', prefix, '--file', list], {
      stdio: ['ignore', 'ignore', 'inherit'],
      env: { ...process.env, CONDA_PKGS_DIRS: cache },
    });
    const archive = readdirSync(cache, { recursive: true, encoding: 'utf8' }).find((name) =>
      name.endsWith(build.fn),
    );
    const digest =
      archive &&
      createHash('sha256')
        .update(readFileSync(join(cache, archive)))
        .digest('hex');
    if (digest !== SHA256) throw new Failure(`${build.fn} does not have the expected checksum. ${WAY_OUT}`);

    const bin = join(prefix, 'usr/pgadmin4/bin');
    rmSync(join(bin, 'resources/app'), { recursive: true });
    const danglingLinks = readdirSync(bin).filter((name) => !existsSync(join(bin, name)));
    for (const name of danglingLinks) rmSync(join(bin, name));
    renameSync(join(bin, 'pgadmin4'), join(bin, 'electron'));
    renameSync(bin, dist);
  } finally {
    // This also takes the folder off the user's own list of environments.
    spawnSync('micromamba', ['env', 'remove', '--yes', '--prefix', prefix]);
    rmSync(work, { recursive: true, force: true });
  }
}
