import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { ASIDE, Failure, ROOT, run, say } from '../run.mjs';
import { installSystemPackages, PACKAGES } from './system-packages.mjs';

/** @typedef {Record<string, { version?: string, optional?: boolean, dev?: boolean }>} LockedPackages */

/** @type {(text: string) => { packages: LockedPackages }} */
const parseLock = JSON.parse;

/** @param {string} root */
export const lockedPackages = (root) =>
  parseLock(readFileSync(join(root, 'package-lock.json'), 'utf8')).packages;

/**
 * Whether node_modules holds what the lock file names. File times would not do: a checkout changes them.
 * @param {string} root
 */
export function dependenciesAreCurrent(root) {
  // npm writes this record last, so an install that was cut short has none.
  const record = join(root, 'node_modules/.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = parseLock(readFileSync(record, 'utf8')).packages;
  return Object.entries(lockedPackages(root)).every(([path, { version, optional }]) => {
    const found = installed[path];
    return found ? found.version === version : path === '' || optional === true;
  });
}

/**
 * @param {string} folder
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [variables]
 */
export function npm(folder, args, variables) {
  // `npm run -s` would hand down a log level that hides npm's errors too.
  const env = { ...process.env, npm_config_loglevel: 'error', ...variables };
  const options = { name: 'npm', cwd: folder, stdio: ASIDE, env };
  // An outer `npm install -g` or `npm pack --dry-run` hands down its settings as well.
  const all = [...args, '--global=false', '--location=project', '--dry-run=false', '--no-audit', '--no-fund'];
  const script = process.env.npm_execpath;
  if (script) return run(process.execPath, [script, ...all], options);
  // On Windows npm is a batch file. No argument holds a space.
  return process.platform === 'win32' ? run('cmd', ['/c', 'npm', ...all], options) : run('npm', all, options);
}

export async function installDependencies(root = ROOT) {
  if (dependenciesAreCurrent(root)) return;
  say(root === ROOT ? 'Installing dependencies.' : `Installing the tools in ${root}.`);
  // Only the install scripts of the addons are needed, and buildAddons runs them.
  await npm(root, ['ci', '--include=dev', '--ignore-scripts']);
}

/** Each native package, with the places where its addon may lie. */
const ADDONS = {
  keytar: ['build/Release/keytar.node'],
  'node-pty': ['build/Release/pty.node', `prebuilds/${process.platform}-${process.arch}/pty.node`],
};

/**
 * node-pty's package holds its helper for macOS without the permission to run.
 * @param {string} folder
 */
function allowHelperToRun(folder) {
  const helper = join(folder, `prebuilds/${process.platform}-${process.arch}/spawn-helper`);
  if (existsSync(helper) && (statSync(helper).mode & 0o100) === 0) chmodSync(helper, 0o755);
}

export async function buildAddons() {
  for (const [name, places] of Object.entries(ADDONS)) {
    // As a project's dependency, Gatehouse finds its own further up.
    const folder = dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
    const built = () => places.some((place) => existsSync(join(folder, place)));
    allowHelperToRun(folder);
    if (built()) continue;
    await installSystemPackages(PACKAGES.compiler);
    say(`Building ${name}.`);
    // On Linux it is compiled against this machine's libraries, and no download is tried.
    await npm(
      join(folder, '../..'),
      ['rebuild', name],
      process.platform === 'linux' ? { npm_config_build_from_source: 'true' } : {},
    );
    if (!built()) {
      throw new Failure(
        `npm did not run the install script of ${name}. Is "ignore-scripts" set in an .npmrc?`,
      );
    }
  }
}
