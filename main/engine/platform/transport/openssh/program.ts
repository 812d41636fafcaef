/** Finds the system's ssh. */
import { execFile } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { loginShellPath } from '../login-shell-path.ts';

/** From 8.5 on, ssh marks the questions that come from the server, which tells them from its own. */
export const OLDEST_VERSION = '8.5';
const VERSION_MS = 10_000;

export interface Program {
  path: string;
  /** Such as "9.2". */
  version: string;
}

const byVersion = new Intl.Collator('en', { numeric: true });
export const isAtLeast = ({ version }: Program, least: string) => byVersion.compare(version, least) >= 0;

async function programAt(path: string): Promise<Program[]> {
  const running = promisify(execFile)(path, ['-V'], { timeout: VERSION_MS, windowsHide: true });
  const { stderr } = await running.catch(() => ({ stderr: '' }));
  const version = /^OpenSSH_(?:for_Windows_)?(\d+\.\d+)/m.exec(stderr)?.[1];
  return version ? [{ path, version }] : [];
}

async function onPath(): Promise<string[]> {
  const name = process.platform === 'win32' ? 'ssh.exe' : 'ssh';
  const folders = (await loginShellPath()).split(delimiter).filter(isAbsolute);
  const files = folders.map((folder) => join(folder, name)).filter(existsSync);
  return [...new Set(files.map((file) => realpathSync(file)))];
}

/** The one that `GATEHOUSE_SSH` names, or else the newest on the PATH. Looked for anew, since it may be updated. */
export async function findProgram({ GATEHOUSE_SSH }: NodeJS.ProcessEnv): Promise<Program | undefined> {
  const found = await Promise.all((GATEHOUSE_SSH ? [GATEHOUSE_SSH] : await onPath()).map(programAt));
  return found.flat().toSorted((one, other) => byVersion.compare(other.version, one.version))[0];
}
