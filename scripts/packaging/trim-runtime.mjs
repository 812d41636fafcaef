// A hook of electron-builder, which leaves these files in when it is given an unpacked runtime.
import { rmSync } from 'node:fs';
import { join } from 'node:path';

const LEFT_OVER = [
  'resources/default_app.asar',
  'Electron.app/Contents/Resources/default_app.asar',
  'version',
  // These two are in the licenses folder.
  'LICENSE.electron.txt',
  'LICENSES.chromium.html',
];

/** @param {{ appOutDir: string }} context */
export default function afterExtract({ appOutDir }) {
  for (const path of LEFT_OVER) rmSync(join(appOutDir, path), { force: true });
}
