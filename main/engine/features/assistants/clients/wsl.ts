/** Finds the WSL distributions on Windows, in which Claude Code has settings of its own. */
import { execFile } from 'node:child_process';
import { win32 } from 'node:path';
import { promisify } from 'node:util';

const ANSWER_MS = 10_000;
const REGISTRY_KEY = String.raw`HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss`;

/** A link is resolved here, since Windows cannot follow it. `$1` is the program that starts the bridge. */
const PROBE = `set -e
root=$(wslpath -w /); drive=$(wslpath -u "$2"); command=$(wslpath -u "$1")
file=$(wslpath -w "$(readlink -f "$HOME/.claude.json")")
printf '%s\\0' "$root" "$HOME" "$(dirname "$drive")" "$command" "$file"`;

export interface Distribution {
  name: string;
  /** Claude Code's settings, as Windows spells the path. */
  file: string;
  /** The program that starts the bridge, as Linux spells it. */
  command: string;
  /** What the bridge needs to translate Linux paths. */
  args: string[];
}

/** Runs one of Windows' own programs, and gives its output. */
export type RunProgram = (name: string, args: string[], input?: string) => Promise<Buffer>;

const runSystemProgram: RunProgram = async (name, args, input) => {
  const program = win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);
  const options = { encoding: 'buffer', timeout: ANSWER_MS, windowsHide: true } as const;
  const running = promisify(execFile)(program, args, options);
  running.child.stdin?.on('error', () => undefined).end(input);
  return (await running).stdout;
};

async function runningNames(run: RunProgram): Promise<string[]> {
  // Where WSL is not installed, wsl.exe offers to install it.
  await run('reg.exe', ['query', REGISTRY_KEY]);
  const listed = await run('wsl.exe', ['--list', '--running', '--quiet']);
  // It is UTF-16 unless WSL_UTF8 is set, and names are ASCII.
  const lines = listed.toString().replaceAll('\0', '').split(/\r?\n/);
  return lines.filter((name) => /^\w[\w.-]*$/.test(name) && !/^(docker|rancher)-desktop/.test(name));
}

async function probe(run: RunProgram, name: string, program: string): Promise<Distribution[]> {
  const words = ['--distribution', name, '--exec', 'sh', '-s', program, win32.parse(program).root];
  const printed = await run('wsl.exe', words, PROBE);
  const [root, home, drives, command, file] = printed.toString().split('\0');
  if (!root || !home || !drives || !command || !file) return [];
  return [
    { name, file, command, args: [`--wsl-root=${root}`, `--wsl-home=${home}`, `--wsl-drives=${drives}`] },
  ];
}

/** Only those that run now, since a question would start the others. One that does not answer is left out. */
export async function findDistributions(program: string, run = runSystemProgram): Promise<Distribution[]> {
  const names = await runningNames(run).catch(() => []);
  return (await Promise.all(names.map((name) => probe(run, name, program).catch(() => [])))).flat();
}
