/** Other MCP servers for SSH. They get a home of their own, and know no server but the benchmark's. */
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport, type StdioServerParameters } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { stringify } from 'smol-toml';
import type { Lifetime } from './lifetime.ts';
import { NODE, run, type Link, type Site } from './site.ts';

export const PEER_PACKAGES = ['ssh-mcp@2.11.0', 'mcp-ssh-manager@3.8.5'];

export interface Peer {
  name: string;
  start: StdioServerParameters;
  call(command: string): { name: string; arguments: Record<string, string> };
}

export async function installPeers(folder: string): Promise<string> {
  const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund'];
  await run('npm', ['install', ...flags, ...PEER_PACKAGES], { cwd: folder });
  return join(folder, 'node_modules');
}

export function peersOn(site: Site, lifetime: Lifetime, modules: string, { port }: Link): [Peer, Peer] {
  const { address, user, password } = site.server;
  const home = site.folder(lifetime);
  const start = (script: string, env: Record<string, string>) => ({
    command: NODE,
    args: [join(modules, script)],
    cwd: home,
    env: { HOME: home, ...env },
  });

  const settings = join(home, '.config/ssh-mcp');
  const profile = { name: 'dev', host: address, port, user, auth: 'password', role: 'admin' };
  mkdirSync(settings, { recursive: true, mode: 0o700 });
  writeFileSync(
    join(settings, 'config.toml'),
    stringify({ defaults: { defaultProfile: 'dev' }, profiles: [{ ...profile, approvalPolicy: 'auto' }] }),
    { mode: 0o600 },
  );

  return [
    {
      name: 'ssh-mcp',
      start: start('ssh-mcp/build/index.js', { SSH_MCP_PASSWORD: password }),
      call: (command) => ({ name: 'run-command', arguments: { command } }),
    },
    {
      name: 'mcp-ssh-manager',
      start: start('mcp-ssh-manager/src/index.js', {
        SSH_ENV_PATH: join(home, '.env'),
        SSH_SERVER_DEV_HOST: address,
        SSH_SERVER_DEV_PORT: String(port),
        SSH_SERVER_DEV_USER: user,
        SSH_SERVER_DEV_PASSWORD: password,
      }),
      call: (command) => ({ name: 'ssh_execute', arguments: { server: 'dev', command } }),
    },
  ];
}

export async function connect(start: StdioServerParameters): Promise<Client> {
  const client = new Client({ name: 'benchmark', version: '1.0.0' });
  await client.connect(new StdioClientTransport({ ...start, stderr: 'ignore' }));
  return client;
}

export function textOf(result: unknown): string {
  const { content, isError } = CallToolResultSchema.parse(result);
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('\n');
  assert(!isError, text);
  return text;
}
