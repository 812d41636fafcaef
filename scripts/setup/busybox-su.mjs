// Debian's `busybox` has no su. Its `busybox-static` has, but cannot be installed beside it, so that one is only unpacked.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ASIDE, ROOT, run, say } from '../run.mjs';

const PROGRAM = join(ROOT, '.cache', 'busybox-static');

export function busyBoxWithSu() {
  if (!existsSync(PROGRAM))
    throw new Error("BusyBox's su is not set up. On Debian, run: npm run setup -- tests");
  return PROGRAM;
}

export async function unpackBusyBoxWithSu() {
  if (existsSync(PROGRAM) || !existsSync('/usr/bin/apt-get')) return;
  say('Unpacking busybox-static, for the tests.');
  const cwd = `${PROGRAM}.unpacked`;
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  const download = () => run('apt-get', ['-qq', 'download', 'busybox-static'], { cwd, stdio: ASIDE });
  // An image may come with the packages, and without their lists.
  await download().catch(() => run('apt-get', ['-qq', 'update'], { stdio: ASIDE }).then(download));
  await run('dpkg-deb', ['--extract', ...readdirSync(cwd), '.'], { cwd, stdio: ASIDE });
  renameSync(join(cwd, existsSync(join(cwd, 'bin')) ? 'bin' : 'usr/bin', 'busybox'), PROGRAM);
  rmSync(cwd, { recursive: true });
}
