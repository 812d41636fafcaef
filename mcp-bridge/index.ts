#!/usr/bin/env node
import { win32 } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../main/contract/refusal.ts';
import manifest from '../package.json' with { type: 'json' };

const DEFAULT_PORT = 4283;

const HELP = `Usage: gatehouse-mcp                     Serve MCP on standard input and output.
       gatehouse-mcp --http [--port N]   Serve MCP at http://127.0.0.1:${DEFAULT_PORT}/mcp. Port 0 is any free one.
       gatehouse-mcp doctor              Check the chain to the servers. Exits with 1 if a link is broken.
       gatehouse-mcp --help | --version

The MCP server of Gatehouse. It passes each call to the running Gatehouse app, and holds no password
or key. To add it to an assistant, use "Connect an assistant" in the app's window.

For an assistant inside WSL, the app adds --wsl-root, --wsl-home and --wsl-drives, which tell the
Windows bridge how to read Linux paths.

HTTP clients send the bearer token from the file http-token in the data folder, made at first use.

Environment:
  GATEHOUSE_HOME   The app's data folder, if it is not the usual one.
  GATEHOUSE_LOG=1  Log tool names and timings to standard error.
`;

const OPTIONS = {
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
  http: { type: 'boolean' },
  port: { type: 'string' },
  'wsl-root': { type: 'string' },
  'wsl-home': { type: 'string' },
  'wsl-drives': { type: 'string' },
} as const;

function fail(message: string, code: number): void {
  process.stderr.write(`gatehouse-mcp: ${message}\n`);
  process.exitCode = code;
}

const misused = (fault: string) => fail(`${fault}.\n\n${HELP.trimEnd()}`, 2);

const isPath = (value: unknown): value is string => typeof value === 'string' && win32.isAbsolute(value);

/** Each mode is imported when it is chosen, so that the others cost a start nothing. */
async function main(args: string[]): Promise<void> {
  const { GATEHOUSE_ASKPASS, SSH_ASKPASS_PROMPT } = process.env;
  if (GATEHOUSE_ASKPASS) {
    const { askpass } = await import('./askpass.ts');
    process.exitCode = askpass(GATEHOUSE_ASKPASS, args.join(' '), SSH_ASKPASS_PROMPT);
    return;
  }
  const { values, positionals, tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  const [unknown] = [
    ...tokens.flatMap((one) =>
      one.kind === 'option' && !Object.hasOwn(OPTIONS, one.name) ? one.rawName : [],
    ),
    ...positionals.filter((word) => word !== 'doctor'),
  ];
  const port = String(values.port ?? DEFAULT_PORT);
  const [root, home, drives] = [values['wsl-root'], values['wsl-home'], values['wsl-drives']];
  const wsl = isPath(root) && isPath(home) && isPath(drives) ? { root, home, drives } : undefined;

  if (unknown !== undefined) misused(`unknown argument ${JSON.stringify(unknown)}`);
  else if (values.help) process.stdout.write(HELP);
  else if (values.version) process.stdout.write(`${manifest.version}\n`);
  else if (values.port !== undefined && !values.http) misused('--port goes with --http');
  else if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535) misused('--port takes a number from 0 to 65535');
  else if (!wsl && (root ?? home ?? drives) !== undefined)
    misused('--wsl-root, --wsl-home and --wsl-drives go together, each with a full path');
  else if (positionals.length > 0 && values.http) misused('doctor takes no option');
  else if (positionals.length > 0) process.exitCode = await (await import('./doctor.ts')).doctor();
  else {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
    if (values.http) await (await import('./http/server.ts')).serveHttp(Number(port));
    else await (await import('./stdio.ts')).serveStdio(wsl);
  }
}

main(process.argv.slice(2)).catch((error: unknown) => fail(messageOf(error), 1));
