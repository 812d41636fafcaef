import { limits } from '../../../../contract/limits.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import * as sftp from '../sftp/contents.ts';
import { fileError } from './errors.ts';
import { shellFunctions } from './shell-functions.ts';

async function readByScript(remote: Remote, path: string, first: number, count: number) {
  const script = `${shellFunctions(remote.facts)}file=${quote(path)}
hash=$(sum <"$file") || exit
echo "$hash $(($(wc -l <"$file") + 1 - $(tail -c 1 "$file" | wc -l)))"
tail -n +${first} "$file" | head -n ${count} | head -c ${limits.editBytes}`;
  const { code, stdout, stderr } = await query(remote.host, remote.access, script);
  if (code !== 0) throw fileError(remote, `${path} cannot be read`, stderr);
  const end = stdout.indexOf('\n');
  const [sha256 = '', lines] = stdout.toString('utf8', 0, end).split(' ');
  return { sha256, lines: Number(lines), bytes: stdout.subarray(end + 1) };
}

/** Some lines of a file that is too large to fetch, with the hash and the line count of all of it. */
export async function readRange(remote: Remote, path: string, first: number, count: number) {
  const read = remote.facts.sftpOnly ? sftp.readRange : readByScript;
  const { bytes, ...all } = await read(remote, path, first, count);
  // A line that the limit cut is dropped, unless it is the only one.
  const whole = bytes.length < limits.editBytes ? bytes.length : bytes.lastIndexOf('\n') + 1 || bytes.length;
  return { ...all, bytes: bytes.subarray(0, whole) };
}
