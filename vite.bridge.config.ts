import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig } from 'vite';

const FILE = 'gatehouse-mcp.mjs';

export default defineConfig({
  root: import.meta.dirname,
  publicDir: false,
  // Everything goes into the one file: an assistant starts it from anywhere, with whichever Node it finds.
  ssr: { noExternal: true },
  build: {
    ssr: 'mcp-bridge/index.ts',
    target: 'node20',
    // Parsing the file is the largest part of a start.
    minify: true,
    outDir: 'out/bridge',
    license: { fileName: 'licenses.md' },
    emptyOutDir: false,
    rolldownOptions: { output: { entryFileNames: FILE, codeSplitting: false } },
  },
  plugins: [
    {
      name: 'executable',
      writeBundle({ dir = '.' }) {
        chmodSync(join(dir, FILE), 0o755);
      },
    },
  ],
});
