export interface PaxNames {
  path?: string;
  linkpath?: string;
}

/**
 * The names in a pax header, which the bridge and the app must read alike. The `tar` package splits these
 * records at line breaks, and would put a shortened name in place of one that has any.
 */
export function paxNames(header: string): PaxNames {
  const names: PaxNames = {};
  // A GNU long name arrives the same way, but ends with NUL.
  if (!header.endsWith('\n')) return names;
  for (let rest = Buffer.from(header); ;) {
    const [head, length, key] = /^(\d+) ([^=]+)=/.exec(rest.toString('latin1', 0, 100)) ?? [];
    if (!head || !key || Number(length) <= head.length) return names;
    if (key === 'path' || key === 'linkpath')
      names[key] = rest.toString('utf8', head.length, Number(length) - 1);
    rest = rest.subarray(Number(length));
  }
}

/**
 * An entry's true names. On Windows, the `tar` package's own `path` and `extended` have slashes in place of
 * backslashes. Its header keeps those, but puts the short name's prefix before a GNU long name.
 */
export const namesOf = (entry: PaxNames & { header: PaxNames; extended?: PaxNames }, pax: PaxNames) => ({
  path: pax.path ?? entry.header.path?.slice(-(entry.extended?.path?.length ?? 0)) ?? '',
  linkpath: pax.linkpath ?? entry.linkpath ?? '',
});
