/** What a request must show before anything reads its body. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/** Twice the calls that the app allows one client, so that its own clearer refusal comes first. */
export const REQUESTS_PER_MINUTE = 1200;
const MINUTE_MS = 60_000;

/** Any port, since a forwarded one is still loopback. A web page cannot make a browser send these names for its own site. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

export interface Rejection {
  status: number;
  message: string;
  headers?: Record<string, string>;
}

export function checkOrigin({ host = '', origin }: IncomingHttpHeaders): Rejection | undefined {
  if (!LOOPBACK_HOST.test(host))
    return { status: 403, message: 'The Host header must be 127.0.0.1 or localhost.' };
  if (origin === undefined || origin.toLowerCase() === `http://${host.toLowerCase()}`) return undefined;
  return { status: 403, message: 'Requests from web pages are refused: Origin names another site.' };
}

function rateLimit(): () => Rejection | undefined {
  const times: number[] = [];
  return () => {
    const now = performance.now();
    while ((times[0] ?? now) <= now - MINUTE_MS) times.shift();
    if (times.length < REQUESTS_PER_MINUTE) return void times.push(now);
    const seconds = Math.ceil(((times[0] ?? now) + MINUTE_MS - now) / 1000);
    const message = `At most ${REQUESTS_PER_MINUTE} requests are taken a minute. Wait ${seconds} s.`;
    return { status: 429, message, headers: { 'Retry-After': String(seconds) } };
  };
}

const digest = (text: string) => createHash('sha256').update(text).digest();

const NO_TOKEN: Rejection = {
  status: 401,
  message: `Send "Authorization: Bearer TOKEN", with the token from the file http-token in Gatehouse's data folder.`,
  headers: { 'WWW-Authenticate': 'Bearer realm="gatehouse"' },
};

/** Requests without the token are counted apart, so that they cannot use up the rate of those with it. */
export function tokenCheck(token: string): (headers: IncomingHttpHeaders) => Rejection | undefined {
  const [wanted, limitWithToken, limitWithoutToken] = [digest(token), rateLimit(), rateLimit()];
  return ({ authorization = '' }) => {
    const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';
    return timingSafeEqual(digest(given), wanted) ? limitWithToken() : (limitWithoutToken() ?? NO_TOKEN);
  };
}
