/**
 * Runs a program where there is no network but a loopback of its own. Started under `unshare --net`:
 *   offline.ts SOCKET PORT PROGRAM [ARGUMENT…]
 * The one port that answers there leads to the test's SOCKET.
 */
import { execFileSync, spawn } from 'node:child_process';
import { connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { pipeline } from 'node:stream';

const [socket = '', port, program = '', ...args] = process.argv.slice(2);
if (Object.keys(networkInterfaces()).length > 0) throw new Error('This is no fresh network namespace.');
execFileSync('ip', ['link', 'set', 'lo', 'up']);

createServer((client) => pipeline(client, connect(socket), client, () => undefined)).listen(
  Number(port),
  '127.0.0.1',
  () => spawn(program, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1)),
);
