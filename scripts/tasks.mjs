// The npm scripts. Each sets up what it needs first, so this file and its imports use only Node itself.
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { hasDisplay, launch } from './launch.mjs';
import { buildInstallers, packagingOptions } from './packaging/index.mjs';
import { Failure, IS_ROOT, main, ROOT, run, say } from './run.mjs';
import { unpackBusyBoxWithSu } from './setup/busybox-su.mjs';
import { buildAddons, installDependencies } from './setup/dependencies.mjs';
import { installOpenSsh10 } from './setup/openssh.mjs';
import { installPowerShell } from './setup/powershell.mjs';
import { installRuntime } from './setup/runtime.mjs';
import { installSystemPackages, PACKAGES } from './setup/system-packages.mjs';
import { installWindowsNode } from './setup/windows-node.mjs';
import { unpackCurrentUutils } from './setup/uutils.mjs';
import { foldersLeftOut, foldersNamedBy, SERVER_FOLDERS, TEST_FOLDERS } from './test-folders.mjs';

const NEEDS_SUDO = process.platform === 'linux' && !IS_ROOT;

const VITEST = 'node_modules/vitest/vitest.mjs';
const TOOLS = {
  'electron-vite': 'electron-vite/bin/electron-vite.js',
  vite: 'vite/bin/vite.js',
  eslint: 'eslint/bin/eslint.js',
  prettier: 'prettier/bin/prettier.cjs',
  tsc: 'typescript/bin/tsc',
};

/**
 * @param {keyof typeof TOOLS} name
 * @param {string[]} args
 */
async function tool(name, ...args) {
  await installDependencies();
  await run(process.execPath, [join(ROOT, 'node_modules', TOOLS[name]), ...args], { name });
}

/** @param {keyof typeof PACKAGES} purpose */
async function setUp(purpose) {
  await installSystemPackages(PACKAGES[purpose]);
  await installDependencies();
  await buildAddons();
  if (purpose === 'tests') await installOpenSsh10();
  if (purpose === 'windows') {
    await installWindowsNode();
    await installPowerShell();
  }
  if (purpose === 'tests') await unpackBusyBoxWithSu();
  return installRuntime();
}

async function build() {
  await tool('electron-vite', 'build', '--logLevel', 'warn');
  await tool('vite', 'build', '-c', 'vite.bridge.config.ts', '--logLevel', 'warn');
}

/**
 * Runs a script on Electron's own Node, which is the runtime that ships.
 * @param {string} name
 * @param {string[]} command
 * @param {{ servers: boolean }} needs `servers` when it starts throw-away SSH servers.
 */
function runOnElectron(name, command, needs) {
  const variables = { ELECTRON_RUN_AS_NODE: '1', npm_node_execpath: process.execPath };
  if (needs.servers && NEEDS_SUDO) {
    say('The throw-away SSH servers need root for their namespaces, so this step runs with sudo.');
    const { PATH, ELECTRON_OVERRIDE_DIST_PATH, GATEHOUSE_TEST_SSH, GATEHOUSE_SSH_SHARING } = process.env;
    const settings = Object.entries({
      ...variables,
      PATH,
      ELECTRON_OVERRIDE_DIST_PATH,
      GATEHOUSE_TEST_SSH,
      GATEHOUSE_SSH_SHARING,
    }).flatMap(([key, value]) => (value ? [`${key}=${value}`] : []));
    return run('sudo', ['env', ...settings, ...command], { name });
  }
  const [program = '', ...args] = command;
  return run(program, args, { name, env: { ...process.env, ...variables } });
}

/** Sets up Electron to run scripts, with no addons and nothing that its window would need. */
async function setUpRuntime() {
  await installSystemPackages(PACKAGES.runtime);
  await installDependencies();
  return installRuntime();
}

/**
 * Does no more set-up than these folders of tests need, and gives the Node that runs them.
 * @param {string[]} folders
 */
async function setUpTests(folders) {
  if (folders.some((folder) => SERVER_FOLDERS.includes(folder))) {
    const runtime = await setUp('tests');
    await build();
    return runtime.path;
  }
  if (folders.includes('programs')) await installSystemPackages(PACKAGES.tests);
  await installDependencies();
  // The core needs only a Node with SQLite. Electron's stands in for an older one.
  const isCoreOnly = folders.every((folder) => folder === 'core');
  return isCoreOnly && isBuiltin('node:sqlite') ? process.execPath : (await setUpRuntime()).path;
}

/**
 * @param {'run' | 'watch'} mode
 * @param {string[]} folders
 * @param {string[]} args
 */
async function vitest(mode, folders, args) {
  const others = TEST_FOLDERS.filter((folder) => !folders.includes(folder));
  const excluded = others.map((folder) => `--exclude=test/${folder}/**`);
  const servers = folders.some((folder) => SERVER_FOLDERS.includes(folder));
  await runOnElectron('Vitest', [await setUpTests(folders), VITEST, mode, ...excluded, ...args], { servers });
}

/**
 * Runs the tests that this computer can, and says last which it left out. `--all` fails instead.
 * @param {string[]} args
 */
async function test(args) {
  const rest = args.filter((arg) => arg !== '--all');
  const wanted = foldersNamedBy(rest);
  const { folders = [], reason = '' } = foldersLeftOut() ?? {};
  const runnable = wanted.filter((folder) => !folders.includes(folder));
  const leftOut = folders.filter((folder) => wanted.includes(folder)).map((folder) => `test/${folder}`);
  if (leftOut.length === 0) return vitest('run', wanted, rest);

  const names = new Intl.ListFormat('en-GB').format(leftOut);
  if (args.includes('--all') || runnable.length === 0)
    throw new Failure(`The tests in ${names} cannot run here. ${reason}`);
  await vitest('run', runnable, rest).finally(() => say(`The tests in ${names} were NOT run. ${reason}`));
}

const FILE_TESTS = [
  ...['file-commands', 'archive-commands', 'preview', 'kept-'].map((name) => `test/programs/${name}`),
  'test/programs/basic-file-commands',
  ...['files-', 'kept-', 'command-effects'].map((name) => `test/features/${name}`),
];

/** bsdtar and Debian 12's uutils get no previews, so the tests that expect those are left out. */
const USERLAND_RUNS = [
  { files: FILE_TESTS, variables: ['GATEHOUSE_USERLAND=current-uutils'] },
  {
    files: FILE_TESTS.filter((name) => !name.includes('archive')),
    variables: ['GATEHOUSE_USERLAND=bsdtar', 'GATEHOUSE_OPENSSH_10=1'],
  },
  { files: ['test/features/files-'], variables: ['GATEHOUSE_USERLAND=uutils'] },
];

/** @param {string[]} args */
async function testUserlands(args) {
  const runtime = await setUp('tests');
  await installSystemPackages(PACKAGES.userlands);
  await unpackCurrentUutils();
  /** @type {unknown[]} */
  const failed = [];
  for (const { files, variables } of USERLAND_RUNS) {
    say(`With ${variables.join(' ')}`);
    const command = ['env', ...variables, runtime.path, VITEST, 'run', ...files, ...args];
    await runOnElectron('Vitest', command, { servers: true }).catch(() => failed.push(variables[0]));
  }
  if (failed.length > 0) throw new Failure(`Tests failed with ${failed.join(' and ')}.`);
}

/** @param {string[]} args */
async function demo(args) {
  const runtime = await setUp('demo');
  await build();
  await runOnElectron('The demo', [runtime.path, 'scripts/demo.ts', ...args], { servers: false });
}

/**
 * A task that runs one script against the built product and throw-away servers.
 * @param {string} name
 * @param {'tests' | 'bench' | 'windows'} purpose
 * @param {string[]} command
 */
function againstServers(name, purpose, ...command) {
  return async (/** @type {string[]} */ args) => {
    const runtime = await setUp(purpose);
    await build();
    await runOnElectron(name, [runtime.path, ...command, ...args], { servers: true });
  };
}

/** @type {Record<string, (args: string[]) => Promise<void>>} */
const TASKS = {
  async setup([purpose = 'app']) {
    if (purpose !== 'app' && purpose !== 'demo' && purpose !== 'tests') {
      throw new Failure(`Set-up knows "app", "demo" and "tests", but not "${purpose}".`);
    }
    const { version, source } = await setUp(purpose);
    say(`Ready, with Electron ${version} (${source}).`);
  },
  build,
  prepare() {
    // npm 11.19 hands --global down to its install in the temporary clone. It then links to that clone,
    // deletes it, and reports success.
    if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === 'true') {
      throw new Failure(
        'This npm cannot install a git URL globally. Take two steps: "npm pack URL", then ' +
          '"npm install --global" with the file that it makes.',
      );
    }
    return build();
  },
  demo,
  async start(args) {
    if (!hasDisplay()) {
      say('There is no display for the window, so the demo runs under Xvfb instead.');
      return demo([]);
    }
    const runtime = await setUp('app');
    await build();
    await launch(runtime.path, args);
  },
  test,
  'test:core': (args) => vitest('run', ['core'], args),
  'test:watch': (args) => vitest('watch', ['core'], args),
  'test:openssh'(args) {
    process.env.GATEHOUSE_TEST_SSH = 'system';
    return vitest('run', ['features'], args);
  },
  'test:userlands': testUserlands,
  'test:clients': againstServers('Vitest', 'tests', VITEST, 'run', '-c', 'test/clients/vitest.config.ts'),
  'test:windows': againstServers('Vitest', 'windows', VITEST, 'run', '-c', 'test/windows/vitest.config.ts'),
  async 'test:start'() {
    const runtime = await setUp('start');
    await build();
    await runOnElectron('The check', [runtime.path, 'scripts/start-check.ts'], { servers: false });
  },
  async dist(args) {
    const options = packagingOptions(args);
    const runtime = await setUp('dist');
    await build();
    await buildInstallers(runtime, options);
  },
  async 'test:installed'(args) {
    const runtime = await setUp('installed');
    await installSystemPackages(PACKAGES.compiler);
    // The release workflow tests the very files that it publishes.
    if (!args.includes('--built')) {
      await build();
      await buildInstallers(runtime, { fast: true, release: false });
    }
    const vitest = [VITEST, 'run', '-c', 'test/installed/vitest.config.ts'];
    const rest = args.filter((arg) => arg !== '--built');
    await runOnElectron('Vitest', [runtime.path, ...vitest, ...rest], { servers: true });
  },
  bench: againstServers('The benchmark', 'bench', 'bench/index.ts'),
  endure: againstServers('The endurance run', 'tests', 'test/endurance/index.ts'),
  screenshots: againstServers('The screenshots', 'tests', 'scripts/screenshots.ts'),
  async 'policy:check'(args) {
    const runtime = await setUpRuntime();
    await runOnElectron('The check', [runtime.path, 'scripts/policy-check.ts', ...args], { servers: false });
  },
  async lint() {
    await tool('eslint', '--max-warnings', '0', '.');
    await tool('prettier', '--check', '.');
  },
  typecheck: () => tool('tsc'),
  format: (paths) =>
    tool('prettier', '--write', '--log-level', 'warn', ...(paths.length > 0 ? paths : ['.'])),
};

await main(async () => {
  const [name = '', ...args] = process.argv.slice(2);
  const task = TASKS[name];
  if (!task) throw new Failure(`There is no task "${name}". The tasks are ${Object.keys(TASKS).join(', ')}.`);
  await task(args);
});
