// Debian's OpenSSH predates ML-KEM, so the tests take a newer server and client from conda-forge.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ASIDE, Failure, ROOT, run, say } from '../run.mjs';

const SPEC = 'openssh=10.5p1=hcbcca31_0';
const SHA256 = '5a00c0b964c2701d10807d3e93b1ad4c6d67f1f6fff206cf4c3bc3022f54fbd5';
const PREFIX = join(ROOT, '.cache', 'openssh');
const STAMP = join(PREFIX, 'installed');
const MISSING = 'OpenSSH 10 is not set up. With micromamba on the PATH, run: npm run setup -- tests';

const isInstalled = () => existsSync(STAMP) && readFileSync(STAMP, 'utf8') === SHA256;

/** The folder that holds its `bin` and `libexec`. */
export function openSsh10Folder() {
  if (!isInstalled()) throw new Error(MISSING);
  return PREFIX;
}

export async function installOpenSsh10() {
  if (isInstalled()) return;
  if (process.arch !== 'x64' || spawnSync('micromamba', ['--version']).error) {
    say('The tests against OpenSSH 10 will fail: it is installed with micromamba, on x64.');
    return;
  }
  say('Installing OpenSSH 10 from conda-forge, for the tests.');
  rmSync(PREFIX, { recursive: true, force: true });
  const channel = ['--override-channels', '-c', 'conda-forge'];
  await run('micromamba', ['create', '--yes', '--quiet', '--prefix', PREFIX, ...channel, SPEC], {
    stdio: ASIDE,
  });
  // micromamba has checked the archive against this record.
  const record = readFileSync(join(PREFIX, 'conda-meta', `${SPEC.replaceAll('=', '-')}.json`), 'utf8');
  if (!record.includes(SHA256)) throw new Failure(`${SPEC} does not have the expected checksum.`);
  writeFileSync(STAMP, SHA256);
}
