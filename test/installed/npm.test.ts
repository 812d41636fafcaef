import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { ROOT } from '../support/app.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startComputer, type Computer } from './computer.ts';
import { doMainJob } from './main-job.ts';

let computer: Computer;
const node = inject('nodePath');
const inCheckout = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: ROOT, encoding: 'utf8', stdio: 'pipe' }).trim();

/** What leads this machine's npm and micromamba to their packages. */
const NETWORK =
  /^(npm_config_(registry|cafile)|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|ELECTRON_MIRROR)$/i;

beforeAll(async () => {
  const usesFallback = process.versions.electron !== manifest.devDependencies.electron;
  const variables = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK.test(name))),
    PATH: `${dirname(node)}:/usr/local/bin:/usr/bin:/bin`,
    // The addons are compiled against this Node's own headers, and the runtime comes as the checkout's did.
    npm_config_build_from_source: 'true',
    npm_config_nodedir: join(node, '../..'),
    npm_config_update_notifier: 'false',
    npm_config_audit: 'false',
    ...(usesFallback && { GATEHOUSE_DOWNLOAD_WAIT_S: '0' }),
  };
  computer = await startComputer({ node: true, variables });
});
afterAll(() => computer.stop());

async function worksFrom(commands: string, modules: string) {
  const { bridge, printed } = await doMainJob(computer, `${commands}/gatehouse`, `${commands}/gatehouse-mcp`);
  expect(bridge).toBe(`${node} ${modules}/gatehouse/out/bridge/gatehouse-mcp.mjs`);
  return printed();
}

test("npm pack's tarball does the main job from a folder that belongs to root", async () => {
  const folder = scratchFolder();
  const name = inCheckout('npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', folder);
  const prefix = join(computer.home, 'shared');
  await computer.owner(`npm install --global --prefix ${prefix} ${computer.receive(join(folder, name))}`);
  await computer.root(`chown -R root: ${prefix}`);
  expect(await worksFrom(`${prefix}/bin`, `${prefix}/lib/node_modules`)).toContain('Took Electron from');

  await computer.root(`chown -R --reference=${computer.home} ${prefix}`);
  await computer.owner(`npm uninstall --global --prefix ${prefix} gatehouse`);
  expect(await computer.owner(`find ${prefix} -name 'gatehouse*'`)).toBe('');
});

/** A repository of the files as they are now, committed or not. */
async function repositoryUrl() {
  const source = join(scratchFolder(), 'source');
  const listing = [
    '-c',
    `safe.directory=${ROOT}`,
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ];
  const files = inCheckout('git', ...listing)
    .split('\0')
    .filter((file) => file && existsSync(join(ROOT, file)));
  for (const file of files) cpSync(join(ROOT, file), join(source, file));
  await computer.owner(`cp -R ${computer.receive(source)} repository; cd repository
    git init -q; git add -A; git -c user.name=Owner -c user.email=owner@example.com commit -qm Source`);
  return `git+file://${computer.home}/repository`;
}

describe('a git URL', () => {
  let url: string;
  beforeAll(async () => {
    url = await repositoryUrl();
  });

  test('does the main job as the dependency of a folder', async () => {
    await computer.owner(`mkdir tools; cd tools; echo {} > package.json; npm install ${url}`);
    const modules = join(computer.home, 'tools/node_modules');
    await worksFrom(`${modules}/.bin`, modules);
  });

  test('is never left as a dead link by a global install: it works, or npm fails and tells the way', async () => {
    const { code, stderr } = await computer.attempt(`npm install --global --prefix "$HOME/.local" ${url}`);
    if (code === 0) expect(await computer.owner('.local/bin/gatehouse-mcp --version')).toBe(manifest.version);
    else expect(stderr).toContain('Take two steps: "npm pack URL"');
  });
});
