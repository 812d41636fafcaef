// Node 20 runs only CommonJS inside a single executable.
import { defineConfig } from 'vite';
import { ROOT } from '../run.mjs';
import { BRIDGE_WORK } from './places.mjs';

export default defineConfig({
  root: ROOT,
  publicDir: false,
  ssr: { noExternal: true },
  build: {
    ssr: 'mcp-bridge/index.ts',
    target: 'node20',
    outDir: BRIDGE_WORK,
    license: { fileName: 'licenses.md' },
    rolldownOptions: { output: { format: 'cjs', entryFileNames: 'bridge.cjs', codeSplitting: false } },
  },
});
