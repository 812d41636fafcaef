/** The owner's sites, which an inspection may probe. Names that are found on the server are only offered. */
import { isIP } from 'node:net';
import { limits } from '../../../contract/limits.ts';
import { siteName, sites } from '../../../contract/settings.ts';
import { BROWSING_MS } from '../../core/pipeline/runner.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import { noPosixShell } from '../../platform/hosts/host.ts';
import { query } from '../../platform/shell/capture.ts';
import type { ServerDeps } from './deps.ts';
import { editServer } from './requests.ts';

const READ_CONFIGURATION = `show() {
  for place; do [ ! -e "$place" ] || find -L "$place" -type f -size -2048 -exec awk 1 {} +; done | head -c 4000000
  printf '\\0'
}
show /etc/nginx/nginx.conf /etc/nginx/conf.d /etc/nginx/http.d /etc/nginx/sites-enabled
show /etc/apache2/sites-enabled /etc/apache2/conf.d /etc/httpd/conf/httpd.conf /etc/httpd/conf.d /etc/httpd/sites-enabled
show /etc/caddy`;

/** In the order of the script. */
const NAME_LISTS = [
  /(?:^|[\s;{])server_name\s([^;]*);/g,
  /^[ \t]*Server(?:Name|Alias)[ \t](.*)/gim,
  /^([^\s{}(].*)\{[ \t\r]*$/gm,
];

/** Takes a name as it is typed or pasted: with a scheme, a port, a path, capitals or accents. */
export function hostOf(text: string): string {
  const typed = text.trim().toLowerCase();
  if (isIP(typed)) return typed;
  const host = URL.parse(typed.includes('://') ? typed : `http://${typed}`)?.hostname ?? typed;
  return host.replace(/^\[|[\].]$/g, '');
}

export function sitesIn(configuration: string): string[] {
  const parts = configuration.replace(/\uFEFF|#[^\n\0]*/g, '').split('\0');
  const names = NAME_LISTS.flatMap((pattern, index) =>
    [...(parts[index] ?? '').matchAll(pattern)].flatMap(([, list = '']) => list.split(/[\s,"']+/)),
  );
  const hosts = names.map((name) => hostOf(name.replace(/^\./, '')));
  return [...new Set(hosts)].filter((host) => host.includes('.') && siteName.safeParse(host).success).sort();
}

export const siteRequests = (deps: ServerDeps) =>
  ({
    async setSites({ serverId, names }) {
      const { data, error } = sites.safeParse([...new Set(names.map(hostOf))]);
      if (!data) throw new Error(error.issues[0]?.message);
      await editServer(deps, serverId, () => ({ sites: data }));
    },
    async findSites({ serverId }) {
      const signal = AbortSignal.timeout(limits.approvalSeconds * 1000);
      const borrowed = deps.hosts.borrow(deps.servers.get(serverId), BROWSING_MS);
      try {
        const facts = await borrowed.host.facts(signal);
        if (!facts.posix) throw noPosixShell(facts);
        const { stdout, stderr } = await query(borrowed.host, { signal }, READ_CONFIGURATION);
        return { names: sitesIn(stdout.toString()), isComplete: stderr === '' };
      } finally {
        borrowed.release();
      }
    },
  }) satisfies Partial<Handlers>;
