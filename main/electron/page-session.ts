/** The browser session of the window. It serves the built page and allows nothing else. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { net, protocol, session, type Session } from 'electron';

const SCHEME = 'gatehouse';
const ORIGIN = `${SCHEME}://app/`;
export const PAGE_URL = `${ORIGIN}index.html`;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** Electron accepts this only before the app is ready. */
export function declarePageScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
}

async function serve(request: Request): Promise<Response> {
  // A parsed URL holds no `..`, and this one is not decoded, so the path stays inside the folder.
  const file = join(import.meta.dirname, '../renderer', new URL(request.url).pathname);
  const found = await net.fetch(pathToFileURL(file).href);
  const headers = new Headers(found.headers);
  headers.set('Content-Security-Policy', POLICY);
  return new Response(found.body, { headers });
}

export function openPageSession(): Session {
  // Without the `persist:` prefix, nothing that the page holds is written to disk.
  const page = session.fromPartition('window');
  page.protocol.handle(SCHEME, serve);
  page.webRequest.onBeforeRequest(({ url }, decide) => {
    decide({ cancel: !url.startsWith(ORIGIN) });
  });
  // The Copy button writes to the clipboard. Nothing may read it.
  const allowed = (permission: string) => permission === 'clipboard-sanitized-write';
  page.setPermissionCheckHandler((_contents, permission) => allowed(permission));
  page.setPermissionRequestHandler((_contents, permission, decide) => {
    decide(allowed(permission));
  });
  // The spell checker would download dictionaries.
  for (const each of [page, session.defaultSession]) {
    each.setSpellCheckerLanguages([]);
    each.setSpellCheckerEnabled(false);
  }
  return page;
}
