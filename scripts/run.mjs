import { spawn } from 'node:child_process';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = join(dirname(fileURLToPath(import.meta.url)), '..');
export const IS_ROOT = process.getuid?.() === 0;

/**
 * Runs set-up steps with their output on stderr, because stdout and stdin belong to the command itself.
 * @type {import('node:child_process').StdioOptions}
 */
export const ASIDE = ['ignore', 2, 2];

/** A failure that needs no stack trace: its message, or the program that failed, has said it all. */
export class Failure extends Error {
  /** @param {string} message */
  constructor(message, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** @param {string} message */
export function say(message) {
  console.error(`gatehouse: ${message}`);
}

/**
 * Runs a program in the project's folder, passes signals on to it, and fails if it does.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions & { name?: string }} [options]
 * @returns {Promise<void>}
 */
export function run(program, args, { name = program, ...options } = {}) {
  const child = spawn(program, args, { cwd: ROOT, stdio: 'inherit', ...options });
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => {
    // A terminal has sent Ctrl-C to the child already, and a second one would cut its clean-up short.
    if (signal !== 'SIGINT' || !process.stdin.isTTY) child.kill(signal);
  };
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  for (const signal of signals) process.on(signal, forward);

  /** @type {Promise<void>} */
  const ended = new Promise((resolve, reject) => {
    child.once('error', (error) => reject(new Failure(`${name} did not start: ${error.message}`)));
    child.once('exit', (code, signal) => {
      if (code === 0) resolve();
      else reject(new Failure(`${name} ended with ${signal ?? `exit code ${String(code)}`}.`, code ?? 1));
    });
  });
  return ended.finally(() => {
    for (const signal of signals) process.off(signal, forward);
  });
}

/**
 * Runs the body of a script and turns a Failure into its message and exit code.
 * @param {() => Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    say(error.message);
    process.exitCode = error.exitCode;
  }
}
