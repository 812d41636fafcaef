import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../run.mjs';

export const SOURCES = import.meta.dirname;
export const TOOLS = join(SOURCES, 'tools');
/** Holds the finished installers and nothing else. */
export const DIST = join(ROOT, 'dist');
export const WORK = join(ROOT, '.cache/packaging');
export const BRIDGE_NAME = process.platform === 'win32' ? 'gatehouse-mcp.exe' : 'gatehouse-mcp';
export const BRIDGE_WORK = join(WORK, 'bridge');
export const LICENSES = join(WORK, 'licenses');
export const BUILDER_OUTPUT = join(WORK, 'builder');

/** @type {(text: string) => { name: string, version: string, description: string, license?: string }} */
const parseManifest = JSON.parse;

/** @param {string} folder */
export const manifestIn = (folder) => parseManifest(readFileSync(join(folder, 'package.json'), 'utf8'));
