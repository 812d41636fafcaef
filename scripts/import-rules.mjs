// An ESLint rule for the layers. It resolves each path, so the depth of a file or a detour through ".."
// makes no difference.
import { dirname, relative, resolve, sep } from 'node:path';
import { ROOT } from './run.mjs';

/** The engine's layers from the top down. */
const LAYERS = ['features', 'core', 'platform'];

/** The contract is bundled into the window and the bridge too. */
const CONTRACT_PACKAGES = ['zod', 'pretty-bytes'];

/** @type {(path: string, ...folders: string[]) => boolean} */
const within = (path, ...folders) => folders.some((folder) => `${path}/`.startsWith(`${folder}/`));

/**
 * The layer that holds a path of the engine, and the folder in that layer. Each is '' where there is none.
 * @param {string} path
 */
function placeOf(path) {
  const [layer = '', folder = ''] = path.split('/').slice(2, -1);
  return { layer, folder };
}

/** @type {(file: string, target: string) => string | undefined} */
function engineBreach(file, target) {
  const [from, to] = [placeOf(file), placeOf(target)];
  const unknown = [from, to].find(({ layer }) => layer !== '' && !LAYERS.includes(layer));
  if (unknown) return `main/engine/${unknown.layer} is no layer. The layers are ${LAYERS.join(', ')}.`;
  if (from.layer !== '' && LAYERS.indexOf(to.layer) < LAYERS.indexOf(from.layer))
    return `Imports point down: ${from.layer} may not import ${to.layer || 'a file at the top of the engine'}.`;
  if (within(file, 'main/engine/platform/policy') && !within(target, 'main/engine/platform/policy'))
    return 'policy is pure: it imports no other part of the engine.';
  if (
    within(target, 'main/engine/platform/transport/ssh2') &&
    !within(file, 'main/engine/platform/transport')
  )
    return 'The SSH client is reached through the Transport interface.';
  if (from.folder !== '' && target === `main/engine/${to.layer}/index.ts`)
    return `Only the files that put the engine together import ${to.layer}/index.ts. Name the parts that you need.`;
  const isOtherFeature = to.layer === 'features' && to.folder !== '' && to.folder !== from.folder;
  if (isOtherFeature && target !== `main/engine/features/${to.folder}/index.ts`)
    return `The feature ${to.folder} is reached only through its index.ts.`;
  return undefined;
}

/** @type {(file: string, target: string) => string | undefined} */
function fileBreach(file, target) {
  if (within(target, 'main/contract')) return undefined;
  if (within(file, 'main/contract')) return 'main/contract imports only zod, pretty-bytes and itself.';
  if (
    within(target, 'main/local-files') &&
    within(file, 'main/local-files', 'main/engine/features', 'mcp-bridge')
  )
    return undefined;
  if (within(file, 'main/local-files')) return 'main/local-files imports only itself and main/contract.';
  if (within(file, 'renderer', 'preload', 'mcp-bridge') && within(target, 'main')) {
    return 'From main, the renderer, the preload script and the bridge import only main/contract.';
  }
  if (!within(file, 'main/engine') || target === 'package.json') return undefined;
  if (!within(target, 'main/engine')) return 'The engine imports only itself and main/contract.';
  return engineBreach(file, target);
}

/** @type {(file: string, name: string) => string | undefined} */
function packageBreach(file, name) {
  if (within(file, 'main/contract') && !within(name, ...CONTRACT_PACKAGES))
    return 'main/contract imports only zod, pretty-bytes and itself.';
  if (within(name, 'ssh2') && !within(file, 'main/engine/platform/transport/ssh2'))
    return 'Only platform/transport/ssh2 imports ssh2. Use the Transport interface.';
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
