import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    /** The bundled bridge, built for this run. Only the projects with servers have it. */
    bridgePath: string;
  }
}

export default async function setup(project: TestProject) {
  const folder = mkdtempSync(join(tmpdir(), 'bridge-'));
  const build = ['node_modules/vite/bin/vite.js', 'build', '-c', 'vite.bridge.config.ts', '--outDir', folder];
  await promisify(execFile)(process.execPath, build, {
    cwd: project.config.root,
    // Vitest sets NODE_ENV to "test", which would make another bundle than the one that ships.
    env: { ...process.env, NODE_ENV: 'production' },
  }).catch((error) => {
    // Only the tests that start the bridge depend on it, and they fail on the missing file.
    console.error(`The bridge did not build, so every test that starts it will fail.\n${error.stderr}`);
  });
  project.provide('bridgePath', join(folder, 'gatehouse-mcp.mjs'));
  return () => rmSync(folder, { recursive: true, force: true });
}
