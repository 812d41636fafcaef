import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, ROOT, say } from '../run.mjs';
import { installFromCondaForge } from './conda-runtime.mjs';

const PACKAGE = join(ROOT, 'node_modules/electron');
const PATH_FILE = join(PACKAGE, 'path.txt');
const DIST = join(PACKAGE, 'dist');

/** What `require('electron')` would give, if it exists. Unlike that call, this never starts a download. */
export function findRuntime() {
  const named = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  const executable = existsSync(PATH_FILE) ? readFileSync(PATH_FILE, 'utf8') : undefined;
  const path = named ? join(named, executable ?? 'electron') : executable && join(DIST, executable);
  return path && existsSync(path) ? path : undefined;
}

/** Tries Electron's own installer, and returns why it failed if it did. */
function download() {
  const seconds = Number(process.env.GATEHOUSE_DOWNLOAD_WAIT_S ?? 180);
  if (!Number.isInteger(seconds) || seconds < 0) {
    throw new Failure('GATEHOUSE_DOWNLOAD_WAIT_S must be a whole number of seconds.');
  }
  if (seconds === 0) return 'GATEHOUSE_DOWNLOAD_WAIT_S is 0';
  say(`Downloading Electron, for at most ${seconds} s.`);
  const { status, stderr, error, signal } = spawnSync(process.execPath, [join(PACKAGE, 'install.js')], {
    encoding: 'utf8',
    timeout: seconds * 1000,
    killSignal: 'SIGKILL',
  });
  if (status === 0) return undefined;
  if (error && signal) return `it took more than ${seconds} s`;
  return error?.message ?? stderr.trim().split('\n')[0] ?? '';
}

/** Makes sure that there is a runtime, and returns where it came from. */
async function obtain() {
  const named = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  if (findRuntime()) return named ? 'named by ELECTRON_OVERRIDE_DIST_PATH' : 'already installed';
  if (named) throw new Failure(`ELECTRON_OVERRIDE_DIST_PATH names ${named}, which holds no Electron.`);

  const problem = download();
  let source = 'the official download';
  if (problem !== undefined) {
    say(`No official download (${problem}). Trying conda-forge.`);
    rmSync(DIST, { recursive: true, force: true });
    await installFromCondaForge(DIST);
    writeFileSync(PATH_FILE, 'electron');
    source = 'the conda-forge fallback';
  }
  say(`Took Electron from ${source}.`);
  return source;
}

/** Takes a runtime that is named or already there, else the official download, else conda-forge's. */
export async function installRuntime() {
  const source = await obtain();
  const path = findRuntime();
  if (!path) throw new Failure(`Electron was taken from ${source}, but ${DIST} does not hold it.`);
  const { status, stdout, stderr, error } = spawnSync(path, ['-p', 'process.versions.electron'], {
    encoding: 'utf8',
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
  });
  if (status !== 0) {
    throw new Failure(
      `${path} does not run: ${error?.message ?? stderr.trim()}\n` +
        'Install the library that it names, or delete its folder and run "npm run setup" again.',
    );
  }
  return { path, source, version: stdout.trim() };
}
