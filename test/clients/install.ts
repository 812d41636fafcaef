import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    /** The node_modules folder that holds the clients. */
    clientModules: string;
  }
}

/** Claude Code's program is in the package for its platform, so no install script has to run. */
const PACKAGES = [
  `@anthropic-ai/claude-code-linux-${process.arch}@2.1.358`,
  '@modelcontextprotocol/inspector@2.12.0',
  '@modelcontextprotocol/conformance@0.1.16',
];

/** Installs into a folder that goes after the run, or into GATEHOUSE_CLIENTS, which stays. */
export default async function setup(project: TestProject) {
  const kept = process.env.GATEHOUSE_CLIENTS;
  const folder = kept ?? mkdtempSync(join(tmpdir(), 'gatehouse-clients-'));
  const remove = () => void (kept ?? rmSync(folder, { recursive: true, force: true }));
  const flags = ['--prefix', folder, '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'];
  await promisify(execFile)('npm', ['install', '--save-exact', ...flags, ...PACKAGES]).catch((error) => {
    remove();
    throw error;
  });
  project.provide('clientModules', join(folder, 'node_modules'));
  project.provide('bridgePath', join(project.config.root, 'out/bridge/gatehouse-mcp.mjs'));
  return remove;
}
