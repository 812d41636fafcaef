import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import type { Plugin } from 'vite';

const at = (path: string) => resolve(import.meta.dirname, path);

/**
 * xterm.js writes style elements and style attributes, which the security policy refuses. This has it use the
 * CSS object model instead, so that the policy stays strict. See renderer/features/terminal/adopted-style.ts.
 */
function xtermWithoutInlineStyles(): Plugin {
  const rewrites: [RegExp, string][] = [
    [/createElement\("style"\)/g, 'createElement("adopted-style")'],
    [
      /(\w+)\.setAttribute\("style",`\$\{\1\.getAttribute\("style"\)\|\|""\}\$\{(\w+)\};`\)/g,
      '$1.style.cssText+=$2',
    ],
  ];
  return {
    name: 'xterm-without-inline-styles',
    transform(source, id) {
      if (!id.endsWith('/@xterm/xterm/lib/xterm.mjs')) return null;
      return rewrites.reduce((code, [pattern, replacement]) => {
        const rewritten = code.replace(pattern, replacement);
        if (rewritten === code)
          throw new Error(`This version of xterm.js no longer holds ${pattern.source}.`);
        return rewritten;
      }, source);
    },
  };
}

/** The font's licence must travel with it, and Vite lists only those of scripts. */
function fontLicense(): Plugin {
  return {
    name: 'font-license',
    generateBundle() {
      const source = readFileSync(at('node_modules/@fontsource-variable/inter/LICENSE'));
      this.emitFile({ type: 'asset', fileName: 'inter-font-license.txt', source });
    },
  };
}

const license = { fileName: 'licenses.md' };

// The targets are those of the oldest Electron that Gatehouse runs on, which is 41.
export default defineConfig({
  main: {
    build: {
      license,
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
    plugins: [react(), xtermWithoutInlineStyles(), fontLicense()],
    build: {
      target: 'chrome146',
      minify: true,
      license,
      // The content security policy allows no data: URLs.
      assetsInlineLimit: 0,
      chunkSizeWarningLimit: 1500,
      rolldownOptions: { input: at('renderer/index.html') },
    },
  },
});
