/** The bearer token. It lives in the data folder, which no transfer may touch, and is never printed. */
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, messageOf } from '../../main/contract/refusal.ts';
import { oneLine } from '../../main/contract/result.ts';
import { dataFolders } from '../data-folder.ts';

const TOKEN = /^[\w.~+/=-]{32,512}$/;
const LARGEST_FILE = 4096;

function tokenFile(): string {
  const files = dataFolders().map((folder) => join(folder, 'http-token'));
  const file =
    files.find((one) => existsSync(one)) ?? files.find((one) => existsSync(dirname(one))) ?? files[0];
  if (file === undefined) throw new Error('There is no data folder.');
  return file;
}

/** `trim` also takes the BOM and the line end that an editor leaves. */
const read = (file: string) => readFileSync(file, 'utf8').trim();

function faultOf(file: string): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile() || stats.size > LARGEST_FILE || !TOKEN.test(read(file)))
      return 'does not hold a token of 32 to 512 characters';
    const shared = process.platform !== 'win32' && (stats.mode & 0o077) !== 0;
    return shared ? 'is open to other accounts' : undefined;
  } catch (error) {
    return `cannot be read (${oneLine(messageOf(error))})`;
  }
}

/** What is wrong with the token's file, if there is one. */
export function tokenProblem(file = tokenFile()): { text: string; fix: string } | undefined {
  const fault = faultOf(file);
  if (fault === undefined) return undefined;
  return {
    text: `${oneLine(file)} ${fault}`,
    fix: 'Delete it; gatehouse-mcp --http then makes a new token.',
  };
}

/** Makes one at first use. It then stays, so that a client's settings survive a restart. */
export function loadToken(): { token: string; file: string } {
  const file = tokenFile();
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(file, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600, flag: 'wx' });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  const fault = tokenProblem(file);
  if (fault) throw new Error(`${fault.text}. ${fault.fix}`);
  return { token: read(file), file };
}
