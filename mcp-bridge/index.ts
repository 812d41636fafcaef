#!/usr/bin/env node
import { fileURLToPath } from 'node:url';
import manifest from '../package.json' with { type: 'json' };
import { AppClient } from './app-client.ts';
import { dataFolders } from './data-folder.ts';
import { Bounds } from './local/bounds.ts';
import { serveMcp } from './mcp-server.ts';

const HELP = `Usage: gatehouse-mcp [--help | --version]

The MCP server of Gatehouse. An assistant starts it and speaks to it on standard input and output.
It passes each call to the running Gatehouse app, and holds no password or key.

Add it to Claude Code:
  claude mcp add --scope user gatehouse -- gatehouse-mcp

Environment:
  GATEHOUSE_HOME   The app's data folder, if it is not the usual one.
  GATEHOUSE_LOG=1  Log tool names and timings to standard error.
`;

async function serve(): Promise<void> {
  const folder = process.cwd();
  const ownFile = fileURLToPath(import.meta.url);
  const leave = () => process.exit();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, leave);
  process.stdin.on('end', leave).on('error', leave);
  process.stdout.on('error', leave);

  await serveMcp(manifest.version, (assistant) => {
    const app = new AppClient({
      dataFolders: dataFolders(),
      folder,
      client: assistant.identity,
      bounds: async (ownerFolders) =>
        new Bounds({ folder, roots: await assistant.roots(), ownerFolders, ownFile }),
    });
    process.on('exit', () => {
      app.close();
    });
    return app;
  });
}

const [option] = process.argv.slice(2);
if (option === undefined) void serve();
else if (option === '--help' || option === '-h') process.stdout.write(HELP);
else if (option === '--version' || option === '-v') process.stdout.write(`${manifest.version}\n`);
else {
  process.stderr.write(`gatehouse-mcp: unknown argument ${JSON.stringify(option)}.\n\n${HELP}`);
  process.exitCode = 2;
}
