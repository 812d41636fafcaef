import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, ROOT, run, say } from '../run.mjs';
import { installDependencies } from '../setup/dependencies.mjs';
import { buildBridge, requireSelfContainedNode } from './bridge.mjs';
import { builderConfig } from './builder-config.mjs';
import { gatherLicenses } from './licenses.mjs';
import { packLinux } from './linux.mjs';
import { BUILDER_OUTPUT, DIST, manifestIn, TOOLS, WORK } from './places.mjs';

/** @param {string[]} args */
export function packagingOptions(args) {
  const unknown = args.find((arg) => arg !== '--fast' && arg !== '--release');
  if (unknown !== undefined) throw new Failure(`"dist" knows --fast and --release, but not "${unknown}".`);
  return { fast: args.includes('--fast'), release: args.includes('--release') };
}

function writeChecksums() {
  const lines = readdirSync(DIST).map((name) => {
    const digest = createHash('sha256').update(readFileSync(join(DIST, name)));
    return `${digest.digest('hex')}  ${name}\n`;
  });
  writeFileSync(join(DIST, 'SHA256SUMS'), lines.join(''));
}

/**
 * Makes this platform's installers from the app in out/.
 * @param {{ folder: string, version: string }} runtime
 * @param {{ fast: boolean, release: boolean }} options
 */
export async function buildInstallers(runtime, { fast, release }) {
  const declared = manifestIn(join(ROOT, 'node_modules/electron')).version;
  if (runtime.version !== declared) {
    const mismatch = `The runtime is Electron ${runtime.version}, not the declared ${declared}`;
    if (release) throw new Failure(`${mismatch}. A release needs the official download.`);
    say(`${mismatch}. These installers are for your own use, not for release.`);
  }
  requireSelfContainedNode();
  await installDependencies(TOOLS);
  for (const folder of [WORK, DIST]) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
  }

  await buildBridge();
  gatherLicenses(runtime.folder);
  const config = join(WORK, 'electron-builder.json');
  writeFileSync(config, JSON.stringify(builderConfig(runtime, fast)));
  const builder = join(TOOLS, 'node_modules/electron-builder/cli.js');
  await run(process.execPath, [builder, '--config', config, '--publish', 'never'], {
    name: 'electron-builder',
    env: { ...process.env, NO_UPDATE_NOTIFIER: '1' },
  });

  if (process.platform === 'linux') await packLinux(fast);
  else {
    const installers = readdirSync(BUILDER_OUTPUT).filter((name) => /^gatehouse-.*\.(exe|dmg)$/.test(name));
    if (installers.length === 0)
      throw new Failure(`electron-builder left no installer in ${BUILDER_OUTPUT}.`);
    for (const name of installers) renameSync(join(BUILDER_OUTPUT, name), join(DIST, name));
  }
  writeChecksums();
  rmSync(WORK, { recursive: true });
  say(`In ${DIST}: ${readdirSync(DIST).join(', ')}`);
}
