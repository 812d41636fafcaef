import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ASIDE, Failure, ROOT, run, say } from '../run.mjs';
import { installSystemPackages, PACKAGES } from './system-packages.mjs';

/** @typedef {Record<string, { version?: string, optional?: boolean }>} LockedPackages */

/** @type {(text: string) => { packages: LockedPackages }} */
const parseLock = JSON.parse;

/**
 * Whether node_modules holds what the lock file names. File times would not do: a checkout changes them.
 * @param {string} root
 */
export function dependenciesAreCurrent(root) {
  // npm writes this record last, so an install that was cut short has none.
  const record = join(root, 'node_modules/.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = parseLock(readFileSync(record, 'utf8')).packages;
  const locked = parseLock(readFileSync(join(root, 'package-lock.json'), 'utf8')).packages;
  return Object.entries(locked).every(([path, { version, optional }]) => {
    const found = installed[path];
    return found ? found.version === version : path === '' || optional === true;
  });
}

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [variables]
 */
function npm(args, variables) {
  const script = process.env.npm_execpath;
  // `npm run -s` would hand down a log level that hides npm's errors too.
  const env = { ...process.env, npm_config_loglevel: 'error', ...variables };
  const options = { name: 'npm', stdio: ASIDE, env };
  return script ? run(process.execPath, [script, ...args], options) : run('npm', args, options);
}

export async function installDependencies() {
  if (dependenciesAreCurrent(ROOT)) return;
  say('Installing dependencies.');
  // Only the install scripts of the addons are needed, and buildAddons runs them.
  await npm(['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

/** Each native package, with the places where its addon may lie. */
const ADDONS = {
  keytar: ['build/Release/keytar.node'],
  'node-pty': ['build/Release/pty.node', `prebuilds/${process.platform}-${process.arch}/pty.node`],
};

export async function buildAddons() {
  for (const [name, places] of Object.entries(ADDONS)) {
    const built = () => places.some((place) => existsSync(join(ROOT, 'node_modules', name, place)));
    if (built()) continue;
    await installSystemPackages(PACKAGES.compiler);
    say(`Building ${name}.`);
    // On Linux it is compiled against this machine's libraries, and no download is tried.
    await npm(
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
