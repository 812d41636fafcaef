import { query } from '../shell/capture.ts';
import type { Host } from './host.ts';

const FIND_LOCALE = `unset LC_ALL
case $(locale charmap) in ANSI_X3.4*|*ASCII|646) locale -a | grep -iE '^(C|en_US)\\.utf-?8$' | head -n 1; esac`;

const LOGIN_SHELL = ['sh', '-c', 'exec "${SHELL:-sh}" -l'];

/**
 * Gives what a terminal runs a UTF-8 locale where the account has none. Without one, a shell takes the bytes
 * of "ü" for Alt and a key, which recall an old command.
 */
export async function withLocale(
  host: Host,
  encoding: string,
  run: string[] | undefined,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  if (!/^utf-?8$/i.test(encoding)) return run;
  const locale = (await query(host, { signal }, FIND_LOCALE)).stdout.toString().trim();
  if (!locale) return run;
  return ['env', 'LC_ALL=', `LANG=${locale}`, `LC_CTYPE=${locale}`, ...(run ?? LOGIN_SHELL)];
}
