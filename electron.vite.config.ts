import { resolve } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';

const at = (path: string) => resolve(import.meta.dirname, path);

// The targets are those of the oldest Electron that Gatehouse runs on, which is 41.
export default defineConfig({
  main: {
    build: {
      target: 'node24',
      rolldownOptions: {
        input: { index: at('main/electron/index.ts'), engine: at('main/electron/engine-process.ts') },
      },
    },
  },
  preload: {
    build: {
      target: 'node24',
      // A sandboxed preload script is one CommonJS file that can require nothing but Electron.
      externalizeDeps: false,
      rolldownOptions: { input: at('preload/index.ts'), output: { format: 'cjs' } },
    },
  },
  renderer: {
    root: at('renderer'),
    plugins: [react()],
    build: {
      target: 'chrome146',
      minify: true,
      // The content security policy allows no data: URLs.
      assetsInlineLimit: 0,
      chunkSizeWarningLimit: 1000,
      rolldownOptions: { input: at('renderer/index.html') },
    },
  },
});
