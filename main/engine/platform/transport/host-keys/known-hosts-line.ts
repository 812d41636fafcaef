/** One line of a known_hosts file, as OpenSSH reads it. Text here is Latin-1: a character for each byte. */
import { createHmac } from 'node:crypto';
import { matchesPatternList } from '../../policy/wildcard.ts';

export interface HostKey {
  type: string;
  blob: Buffer;
}

export interface Line {
  marker: string | undefined;
  hosts: string;
  key: HostKey;
  /** The line again, with other hosts. */
  withHosts: (hosts: string) => string;
}

/** How many length-prefixed fields a whole key of each type has, the type's name included. */
export const FIELD_COUNTS = new Map([
  ['ssh-ed25519', 2],
  ['ssh-rsa', 3],
  ['ssh-dss', 5],
  ['ecdsa-sha2-nistp256', 3],
  ['ecdsa-sha2-nistp384', 3],
  ['ecdsa-sha2-nistp521', 3],
  ['sk-ssh-ed25519@openssh.com', 3],
  ['sk-ecdsa-sha2-nistp256@openssh.com', 4],
]);

function isComplete({ type, blob }: HostKey): boolean {
  let [offset, fields] = [0, 0];
  for (; offset + 4 <= blob.length; fields++) offset += 4 + blob.readUInt32BE(offset);
  return offset === blob.length && fields === FIELD_COUNTS.get(type) && typeOf(blob) === type;
}

export function typeOf(blob: Buffer): string | undefined {
  const end = blob.length < 4 ? Infinity : 4 + blob.readUInt32BE(0);
  return end > 4 && end <= blob.length ? blob.toString('latin1', 4, end) : undefined;
}

const LINE = /^([ \t]*(?:(@[^ \t]*)[ \t]+)?)([^ \t#@][^ \t]*)[ \t]+([^ \t]+)[ \t]+([^ \t\r\n]+)/;

/** Undefined for a comment, a blank line or a broken one. */
export function parseLine(text: string): Line | undefined {
  const [, before = '', marker, hosts, typeName, base64] = LINE.exec(text) ?? [];
  if (!hosts || !typeName || !base64) return undefined;
  const type = typeName.replace(/^rsa-sha2-(256|512)$/, 'ssh-rsa');
  const key = { type, blob: Buffer.from(base64, 'base64') };
  if (key.blob.toString('base64') !== base64 || !isComplete(key)) return undefined;
  const withHosts = (others: string) => before + others + text.slice(before.length + hosts.length);
  return { marker, hosts, key, withHosts };
}

const lowerCase = (text: string) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** The name under which OpenSSH files an address. */
export function hostName(address: string, port: number): string {
  const host = lowerCase(Buffer.from(address).toString('latin1'));
  return port === 22 ? host : `[${host}]:${port}`;
}

const isHashed = (hosts: string) => hosts.startsWith('|');
const isNegated = (pattern: string) => pattern.startsWith('!');

export function matchesHosts(hosts: string, name: string): boolean {
  if (isHashed(hosts)) {
    const salt = Buffer.from(hosts.split('|')[2] ?? '', 'base64');
    const hash = createHmac('sha1', salt).update(name, 'latin1').digest('base64');
    return salt.length === 20 && hosts === `|1|${salt.toString('base64')}|${hash}`;
  }
  return matchesPatternList(lowerCase(hosts).split(','), name);
}

/** A line that matches the name, changed to match all that it did but the name. Empty if that is nothing. */
export function withoutHost(line: Line, name: string): string {
  if (isHashed(line.hosts)) return '';
  const others = line.hosts.split(',').filter((pattern) => pattern !== '' && lowerCase(pattern) !== name);
  if (others.every(isNegated)) return '';
  const hosts = others.join(',');
  return line.withHosts(matchesHosts(hosts, name) ? `${hosts},!${name}` : hosts);
}
