// What electron-builder makes of the built app. On Linux that is only a folder, which linux.mjs packs.
import { join } from 'node:path';
import { BRIDGE_NAME, BRIDGE_WORK, BUILDER_OUTPUT, LICENSES, SOURCES } from './places.mjs';

/** What the packages need only to be compiled or debugged. */
const LEFT_OUT = [
  '**/*.{map,pdb,d.mts,d.cts}',
  '{cpu-features,buildcheck,nan,node-addon-api,prebuild-install}/**',
  'ssh2/lib/protocol/crypto/{build,src}/**',
  'tree-sitter-bash/{bindings,prebuilds,src}/**',
  'web-tree-sitter/{debug,lib,src}/**',
  '{keytar,node-pty,zod}/{src,deps,third_party}/**',
  '{keytar,node-pty}/build/Release/{.deps,obj,obj.target}/**',
  `node-pty/prebuilds/!(${process.platform}-${process.arch})/**`,
];

/**
 * @param {{ folder: string, version: string }} runtime
 * @param {boolean} fast
 */
export function builderConfig(runtime, fast) {
  const signsForMac = Boolean(process.env.CSC_LINK ?? process.env.CSC_NAME);
  return {
    appId: 'app.gatehouse.desktop',
    copyright: 'Gatehouse contributors',
    extraMetadata: { author: { name: 'Gatehouse contributors' }, desktopName: 'gatehouse.desktop' },
    directories: { output: BUILDER_OUTPUT, buildResources: SOURCES },
    artifactName: 'gatehouse-${version}-${os}-${arch}.${ext}',
    compression: fast ? 'store' : 'normal',
    publish: null,
    electronDist: runtime.folder,
    electronVersion: runtime.version,
    electronLanguages: ['en-US', 'en'],
    afterExtract: join(SOURCES, 'trim-runtime.mjs'),
    // Both addons use Node-API, so what set-up built for Node also loads in Electron.
    npmRebuild: false,
    files: ['out/{main,preload,renderer}/**', ...LEFT_OUT.map((pattern) => `!**/node_modules/${pattern}`)],
    // node-pty starts helper programs, and so does ssh2 for Pageant. Those cannot run from an archive.
    asarUnpack: ['**/*.{node,exe}', 'node_modules/node-pty/**'],
    extraResources: [{ from: LICENSES, to: 'licenses' }],
    extraFiles: [
      { from: BRIDGE_WORK, to: process.platform === 'darwin' ? 'MacOS' : '.', filter: [BRIDGE_NAME] },
    ],
    electronFuses: {
      runAsNode: false,
      enableNodeOptionsEnvironmentVariable: false,
      enableNodeCliInspectArguments: false,
      onlyLoadAppFromAsar: true,
      enableEmbeddedAsarIntegrityValidation: true,
    },
    linux: { target: 'dir', executableName: 'gatehouse' },
    win: { target: 'nsis', forceCodeSigning: Boolean(process.env.WIN_CSC_LINK) },
    // For one user and with no choice of folder, so that the bridge's path is the same after an upgrade.
    nsis: { oneClick: true, perMachine: false, differentialPackage: false },
    mac: {
      target: 'dmg',
      category: 'public.app-category.developer-tools',
      // Apple silicon runs nothing unsigned, so without a certificate the signature is ad hoc.
      ...(signsForMac ? { forceCodeSigning: true } : { identity: '-' }),
      extendInfo: { NSLocalNetworkUsageDescription: 'Gatehouse connects to your servers over SSH.' },
    },
    dmg: { writeUpdateInfo: false },
  };
}
