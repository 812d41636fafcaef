#!/usr/bin/env node
import manifest from '../package.json' with { type: 'json' };
import { serveStdio } from './stdio.ts';

const HELP = `Usage: gatehouse-mcp [--help | --version]

The MCP server of Gatehouse. An assistant starts it and speaks to it on standard input and output.
It passes each call to the running Gatehouse app, and holds no password or key.

Add it to Claude Code:
  claude mcp add --scope user gatehouse -- gatehouse-mcp

Environment:
  GATEHOUSE_HOME   The app's data folder, if it is not the usual one.
  GATEHOUSE_LOG=1  Log tool names and timings to standard error.
`;

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());

const [option] = process.argv.slice(2);
if (option === undefined) void serveStdio();
else if (option === '--help' || option === '-h') process.stdout.write(HELP);
else if (option === '--version' || option === '-v') process.stdout.write(`${manifest.version}\n`);
else {
  process.stderr.write(`gatehouse-mcp: unknown argument ${JSON.stringify(option)}.\n\n${HELP}`);
  process.exitCode = 2;
}
