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
    ['main/engine/gate/a.ts', '../link/b.ts', /point down/],
    ['main/engine/tools/a.ts', '../gate/b.ts', /point down/],
    ['main/engine/jobs/a.ts', '../tools/b.ts', /point down/],
    ['main/engine/hosts/ssh/a.ts', '../../files/b.ts', /point down/],
    ['main/engine/store/a.ts', '../output/../../engine/owner/b.ts', /point down/],
    ['main/engine/link/a.ts', '../b.ts', /top of the engine/],
    ['main/engine/jobs/a.ts', '../policy/b.ts', /Only tools/],
    ['main/engine/policy/a.ts', '../store/b.ts', /pure/],
    ['main/engine/gate/a.ts', '../extras/b.ts', /no level/],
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
    ['main/engine/a.ts', './link/b.ts'],
    ['main/engine/link/a.ts', '../store/b.ts'],
    ['main/engine/jobs/a.ts', '../files/b.ts'],
    ['main/engine/tools/a.ts', '../policy/b.ts'],
    ['main/engine/policy/a.ts', '../../contract/b.ts'],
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
