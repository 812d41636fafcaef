// An ESLint rule for the layers. It resolves each path, so the depth of a file or a detour through ".."
// makes no difference.
import { dirname, relative, resolve, sep } from 'node:path';
import { ROOT } from './run.mjs';

/** The engine's folders from the top down. `policy` stands beside them. */
const LEVELS = [
  ['link', 'owner'],
  ['gate'],
  ['tools'],
  ['jobs', 'files', 'terminals', 'history', 'recipes', 'clients'],
  ['hosts', 'output', 'store'],
];

/** @param {string} folder */
const levelOf = (folder) => LEVELS.findIndex((level) => level.includes(folder));

/** @type {(path: string, ...folders: string[]) => boolean} */
const within = (path, ...folders) => folders.some((folder) => `${path}/`.startsWith(`${folder}/`));

/**
 * The engine folder that holds a path, or '' for a file directly in main/engine.
 * @param {string} path
 */
const engineFolder = (path) => /^main\/engine\/([^/.]+)(\/|$)/.exec(path)?.[1] ?? '';

/** @type {(from: string, to: string) => string | undefined} */
function engineBreach(from, to) {
  if (from === '' || from === to) return undefined;
  const unknown = [from, to].find((folder) => folder !== '' && folder !== 'policy' && levelOf(folder) < 0);
  if (unknown) return `main/engine/${unknown} has no level. Give it one in scripts/import-rules.mjs.`;
  if (from === 'policy') return 'policy is pure: it imports no other part of the engine.';
  if (to === 'policy') {
    return levelOf(from) > levelOf('tools') ? 'Only tools and the levels above it import policy.' : undefined;
  }
  if (levelOf(to) >= levelOf(from)) return undefined;
  return `Imports point down: ${from} may not import ${to || 'a file at the top of the engine'}.`;
}

/** @type {(file: string, target: string) => string | undefined} */
function fileBreach(file, target) {
  if (within(target, 'main/contract')) return undefined;
  if (within(file, 'main/contract')) return 'main/contract imports only zod and itself.';
  if (within(file, 'renderer', 'preload', 'mcp-bridge') && within(target, 'main')) {
    return 'From main, the renderer, the preload script and the bridge import only main/contract.';
  }
  if (!within(file, 'main/engine') || target === 'package.json') return undefined;
  if (!within(target, 'main/engine')) return 'The engine imports only itself and main/contract.';
  return engineBreach(engineFolder(file), engineFolder(target));
}

/** @type {(file: string, name: string) => string | undefined} */
function packageBreach(file, name) {
  if (within(file, 'main/contract') && !within(name, 'zod'))
    return 'main/contract imports only zod and itself.';
  if (within(name, 'electron', 'electron-store') && !within(file, 'main/electron', 'preload')) {
    return 'Only main/electron and preload import Electron.';
  }
  return undefined;
}

/** @param {string} path */
const inProject = (path) => relative(ROOT, path).replaceAll(sep, '/');

const SOURCES = [
  ':matches(ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration, TSImportType) > Literal.source',
  'CallExpression[callee.name="require"] > Literal',
].join(', ');

/** @type {import('eslint').Rule.RuleModule} */
export const importRules = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const file = inProject(context.filename);
    return {
      /** @param {import('eslint').Rule.Node} node */
      [SOURCES](node) {
        if (node.type !== 'Literal' || typeof node.value !== 'string') return;
        const message = node.value.startsWith('.')
          ? fileBreach(file, inProject(resolve(dirname(context.filename), node.value)))
          : packageBreach(file, node.value);
        if (message) context.report({ node, message });
      },
    };
  },
};
