import { ESLint } from 'eslint';
import typescript from 'typescript-eslint';
import { describe, expect, it } from 'vitest';

// The project's own configuration, less the type checker, which knows only files that exist.
const eslint = new ESLint({ overrideConfig: typescript.configs.disableTypeChecked });

async function complaints(filePath, code, rule = 'gatehouse/imports') {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.filter(({ ruleId }) => ruleId === rule || ruleId === null).map(({ message }) => message);
}

describe('the linter', () => {
  it.each([
    ['main/engine/platform/hosts/ssh/a.ts', '../../../features/files/b.ts', /point down/],
    ['main/engine/platform/store/a.ts', '../output/../../core/jobs/b.ts', /point down/],
    ['main/engine/platform/store/a.ts', '../../b.ts', /top of the engine/],
    ['main/engine/platform/policy/a.ts', '../store/b.ts', /pure/],
    ['main/engine/core/a.ts', '../tools/b.ts', /no layer/],
    ['main/engine/core/jobs/a.ts', '../../features/files/index.ts', /point down/],
    ['main/engine/features/undo/a.ts', '../tasks/receipt.ts', /through its index/],
    ['main/engine/features/index.ts', './tasks/receipt.ts', /through its index/],
    ['main/engine/features/undo/a.ts', '../../core/index.ts', /Name the parts/],
    ['main/engine/platform/hosts/a.ts', 'ssh2', /Transport/],
    ['main/engine/platform/hosts/a.ts', '../transport/ssh2/b.ts', /Transport/],
    ['main/engine/a.ts', '../electron/b.ts', /only itself/],
    ['main/engine/a.ts', 'electron', /import Electron/],
    ['main/engine/store/a.ts', 'electron-store', /import Electron/],
    ['renderer/a.tsx', 'electron/renderer', /import Electron/],
    ['mcp-bridge/a.ts', 'electron', /import Electron/],
    ['main/contract/a.ts', 'node:fs', /only zod/],
    ['main/contract/a.ts', '../engine/b.ts', /only zod/],
    ['renderer/ui/a.tsx', '../../main/engine/b.ts', /only main\/contract/],
    ['preload/a.ts', '../main/electron/b.ts', /only main\/contract/],
    ['mcp-bridge/a.ts', '../main/engine/link/b.ts', /only main\/contract/],
  ])('does not let %s import %s', async (file, source, reason) => {
    expect(await complaints(file, `import '${source}';`)).toEqual([expect.stringMatching(reason)]);
  });

  it.each([
    ['main/engine/a.ts', './core/link/b.ts'],
    ['main/engine/core/link/a.ts', '../../platform/store/b.ts'],
    ['main/engine/features/files/a.ts', '../../core/jobs/b.ts'],
    ['main/engine/platform/policy/a.ts', '../../../contract/b.ts'],
    ['main/engine/features/undo/a.ts', '../tasks/index.ts'],
    ['main/engine/platform/transport/ssh2/a.ts', 'ssh2'],
    ['main/contract/a.ts', 'zod'],
    ['main/contract/a.ts', './b.ts'],
    ['main/electron/a.ts', '../engine/b.ts'],
    ['main/electron/a.ts', 'electron'],
    ['preload/a.ts', 'electron'],
    ['renderer/a.tsx', '../main/contract/b.ts'],
  ])('lets %s import %s', async (file, source) => {
    expect(await complaints(file, `import '${source}';`)).toEqual([]);
  });

  it.each([
    "import type { App } from 'electron';",
    "export * from 'electron';",
    "export { app } from 'electron';",
    "await import('electron');",
    "require('electron');",
    "type App = import('electron').App;",
  ])('sees the import in %s', async (code) => {
    expect(await complaints('main/engine/a.ts', code)).toEqual([expect.stringMatching(/import Electron/)]);
  });

  it.each([
    ['test/unit/a.test.ts', 'export let a: any;', '@typescript-eslint/no-explicit-any'],
    ['renderer/a.tsx', 'export function A(p) { if (p) useState(); }', 'react-hooks/rules-of-hooks'],
  ])('in %s rejects %s', async (file, code, rule) => {
    expect(await complaints(file, code, rule)).toEqual([expect.not.stringMatching(/^Parsing/)]);
  });
});
