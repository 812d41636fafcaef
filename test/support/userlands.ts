/** Other makers' programs, to put in the place of GNU's. */
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { currentUutilsFolder } from '../../scripts/setup/uutils.mjs';

/** `uutils` is Debian's own `rust-coreutils`. */
const userland = z.enum(['gnu', 'bsdtar', 'uutils', 'current-uutils']);
export type Userland = z.infer<typeof userland>;

/** For every server and local runner that names none. */
export const DEFAULT_USERLAND = userland.parse(process.env.GATEHOUSE_USERLAND ?? 'gnu');

const LIBRARIES = 'usr/lib/x86_64-linux-gnu';

/** A copy, since the project's folder may be closed to other accounts, or hidden in a server. */
function copyCurrentUutils(building: string, folder: string): string {
  fs.cpSync(join(currentUutilsFolder(), LIBRARIES), join(building, 'lib'), {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !path.endsWith('/gconv'),
  });
  fs.copyFileSync(join(currentUutilsFolder(), 'usr/bin/coreutils'), join(building, 'coreutils'));
  const loader = ['--set-interpreter', join(folder, 'lib/ld-linux-x86-64.so.2')];
  execFileSync('patchelf', [
    ...loader,
    '--force-rpath',
    '--set-rpath',
    join(folder, 'lib'),
    join(building, 'coreutils'),
  ]);
  return join(folder, 'coreutils');
}

/** Those of GNU's coreutils that uutils has in each of its versions. */
function coreutilsNames(): string[] {
  const offered = execFileSync('/usr/bin/coreutils', ['--help'], { encoding: 'utf8' }).split(/[\s,]+/);
  const gnu = execFileSync('dpkg-query', ['--listfiles', 'coreutils'], { encoding: 'utf8' });
  const names = gnu.split('\n').flatMap((path) => /\/bin\/(.+)/.exec(path)?.[1] ?? []);
  return names.filter((name) => offered.includes(name) && !/^(chcon|runcon|stdbuf)$/.test(name));
}

/** A folder of links, named as the programs that they replace. Every account and every test server can reach it. */
export function programsOf(name: Exclude<Userland, 'gnu'>): string {
  const folder = join(tmpdir(), `userland-${name}`);
  if (!fs.existsSync(folder)) {
    const building = fs.mkdtempSync(`${folder}-`);
    fs.chmodSync(building, 0o755);
    fs.mkdirSync(join(building, 'bin'));
    const own = { bsdtar: '/usr/bin/bsdtar', uutils: '/usr/bin/coreutils' };
    const target = name === 'current-uutils' ? copyCurrentUutils(building, folder) : own[name];
    for (const program of name === 'bsdtar' ? ['tar'] : coreutilsNames())
      fs.symlinkSync(target, join(building, 'bin', program));
    try {
      fs.renameSync(building, folder);
    } catch (error) {
      // Another test file may have made it meanwhile.
      if (!fs.existsSync(folder)) throw error;
    }
  }
  return join(folder, 'bin');
}
