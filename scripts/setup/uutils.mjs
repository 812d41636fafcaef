// Debian 12's uutils is from 2023, and conda-forge's could not be had. Debian's next release has a current one,
// which is unpacked with the libraries that it needs. Nothing is installed, and the system's package lists stay as they are.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ASIDE, Failure, ROOT, run, say } from '../run.mjs';

const FOLDER = join(ROOT, '.cache', 'uutils');

/** The next release, at the mirror that this machine uses. */
function sourceLine() {
  const question = ['indextargets', '--format', '$(REPO_URI)', 'Label: Debian', 'Identifier: Packages'];
  const [mirror] = execFileSync('apt-get', question, { encoding: 'utf8' }).split('\n');
  if (!mirror)
    throw new Failure("A current uutils comes from Debian's archive, which apt here does not know.");
  return `deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror} forky main\n`;
}

/** The root of the unpacked packages. */
export function currentUutilsFolder() {
  if (!existsSync(FOLDER)) throw new Error('A current uutils is not set up. Run: npm run test:userlands');
  return FOLDER;
}

export async function unpackCurrentUutils() {
  if (existsSync(FOLDER)) return;
  say("Unpacking uutils from Debian's next release, for the tests.");
  const cwd = `${FOLDER}.download`;
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(join(cwd, 'lists/partial'), { recursive: true });
  writeFileSync(join(cwd, 'sources.list'), sourceLine());
  const places = {
    'Etc::sourcelist': 'sources.list',
    'Etc::sourceparts': '-',
    'State::lists': 'lists',
    Cache: '.',
  };
  const apt = ['-qq', ...Object.entries(places).map(([name, path]) => `-oDir::${name}=${join(cwd, path)}`)];
  const options = { cwd, stdio: ASIDE };
  await run('apt-get', [...apt, '-oAcquire::Languages=none', 'update'], options);
  await run('apt-get', [...apt, 'download', 'rust-coreutils', 'libc6', 'libsystemd0'], options);
  for (const name of readdirSync(cwd).filter((file) => file.endsWith('.deb')))
    await run('dpkg-deb', ['--extract', name, 'root'], options);
  renameSync(join(cwd, 'root'), FOLDER);
  rmSync(cwd, { recursive: true });
}
