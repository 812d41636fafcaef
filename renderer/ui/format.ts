/** Times and logins in the owner's words. */
import { isThisComputer } from '../../main/contract/settings.ts';

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)} s`;
  return formatSpan(ms);
}

/** To the second below an hour, and to the minute above. */
export function formatSpan(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const timeOnly = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** The time alone for today, and with its date for any other day. */
export function formatMoment(at: number): string {
  const moment = new Date(at);
  if (Number.isNaN(moment.getTime())) return '';
  return (moment.toDateString() === new Date().toDateString() ? timeOnly : dateAndTime).format(moment);
}

export function nameInSentence(server: { id: string; name: string }): string {
  return isThisComputer(server) ? 'this computer' : server.name;
}

export function formatLogin({ user, address, port }: { user: string; address: string; port?: number }) {
  if (!address) return 'No address yet';
  const suffix = port === undefined || port === 22 ? '' : `:${port}`;
  const host = suffix && address.includes(':') ? `[${address}]` : address;
  return `${user ? `${user}@` : ''}${host}${suffix}`;
}
