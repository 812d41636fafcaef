// Gathers the licence of everything that the installers carry.
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Failure, ROOT } from '../run.mjs';
import { lockedPackages } from '../setup/dependencies.mjs';
import { BRIDGE_WORK, LICENSES, manifestIn } from './places.mjs';

/** @param {string} folder */
function notice(folder) {
  const { name, version, license } = manifestIn(folder);
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Failure(`${name} ${version} names no licence.`);
  return [`## ${name} - ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
}

function nodeLicense() {
  const folder = dirname(process.execPath);
  const places = ['LICENSE', '../LICENSE', '../share/doc/nodejs/LICENSE'].map((path) => join(folder, path));
  const found = places.find((path) => existsSync(path) && readFileSync(path, 'utf8').startsWith('Node.js'));
  if (!found) throw new Failure(`The bridge holds Node, whose licence is in none of ${places.join(', ')}.`);
  return found;
}

/** @param {string} runtimeFolder */
export function gatherLicenses(runtimeFolder) {
  mkdirSync(LICENSES, { recursive: true });
  const copies = {
    'gatehouse.txt': join(ROOT, 'LICENSE'),
    'electron.txt': join(runtimeFolder, 'LICENSE'),
    'chromium.html': join(runtimeFolder, 'LICENSES.chromium.html'),
    'node.txt': nodeLicense(),
    'inter-font.txt': join(ROOT, 'out/renderer/inter-font-license.txt'),
    'window-libraries.md': join(ROOT, 'out/renderer/licenses.md'),
    'bridge-libraries.md': join(BRIDGE_WORK, 'licenses.md'),
  };
  for (const [name, source] of Object.entries(copies)) copyFileSync(source, join(LICENSES, name));

  const unbundled = Object.entries(lockedPackages(ROOT))
    .filter(([path, { dev }]) => path !== '' && !dev && existsSync(join(ROOT, path)))
    .map(([path]) => notice(join(ROOT, path)));
  const bundled = readFileSync(join(ROOT, 'out/main/licenses.md'), 'utf8').match(/^## [^]*/m) ?? [];
  const sections = ['# Licenses', ...bundled, ...unbundled];
  writeFileSync(join(LICENSES, 'app-libraries.md'), `${sections.join('\n\n')}\n`);
}
