// The bridge as a single executable: a copy of the running Node with the bundle inside.
import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, ROOT, run } from '../run.mjs';
import { BRIDGE_NAME, BRIDGE_WORK, manifestIn, SOURCES, TOOLS } from './places.mjs';

const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

export function requireSelfContainedNode() {
  const shared = Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith('node_shared') && value === true,
  );
  if (shared) {
    throw new Failure(
      `The bridge is made from ${process.execPath}, which needs libraries that users will not have. ` +
        'Run this with an official build of Node.',
    );
  }
}

export async function buildBridge() {
  const vite = join(ROOT, 'node_modules/vite/bin/vite.js');
  const bundling = ['build', '-c', join(SOURCES, 'bridge.config.mjs'), '--logLevel', 'warn'];
  await run(process.execPath, [vite, ...bundling], { name: 'vite' });

  /** @type {import('node:child_process').SpawnOptions} */
  const inWork = { cwd: BRIDGE_WORK };
  const config = {
    main: 'bridge.cjs',
    output: 'bridge.blob',
    disableExperimentalSEAWarning: true,
    // From Node 22.20 this makes the executable ignore NODE_OPTIONS.
    execArgvExtension: 'none',
  };
  writeFileSync(join(BRIDGE_WORK, 'sea.json'), JSON.stringify(config));
  await run(process.execPath, ['--experimental-sea-config', 'sea.json'], inWork);

  const executable = join(BRIDGE_WORK, BRIDGE_NAME);
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  const onMac = process.platform === 'darwin';
  // Node's own signature would not survive. An unsigned Windows build does without the SDK's signtool.
  if (onMac) await run('codesign', ['--remove-signature', executable]);
  if (process.platform === 'win32') spawnSync('signtool', ['remove', '/s', executable], { stdio: 'inherit' });
  const postject = join(TOOLS, 'node_modules/postject/dist/cli.js');
  const injection = [executable, 'NODE_SEA_BLOB', config.output, '--sentinel-fuse', FUSE];
  await run(process.execPath, [postject, ...injection, '--macho-segment-name', 'NODE_SEA'], inWork);
  if (onMac) await run('codesign', ['--sign', '-', executable]);

  const { stdout, stderr, error } = spawnSync(executable, ['--version'], { encoding: 'utf8' });
  if (error || stdout.trim() !== manifestIn(ROOT).version) {
    throw new Failure(`${executable} does not tell its version: ${error?.message ?? stdout + stderr}`);
  }
}
