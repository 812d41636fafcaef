import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import PQueue from 'p-queue';
import { codeOf, messageOf } from '../../../../contract/refusal.ts';
import { writePrivateFile } from '../../store/atomic-write.ts';
import { hostName, matchesHosts, parseLine, typeOf, withoutHost, type HostKey } from './known-hosts-line.ts';

export type { HostKey };

export interface Pins {
  keys: HostKey[];
  revoked: HostKey[];
  authorities: HostKey[];
}

/** The jump hosts on the way to an address, the nearest first. */
type Jumps = readonly { address: string; port: number }[];

/** Two private networks can share an address, so a name starts with its route: `gate>[10.0.0.5]:2222`. */
const routedName = (address: string, port: number, jumps: Jumps) =>
  [...jumps, { address, port }].map((hop) => hostName(hop.address, hop.port)).join('>');

/** From a public key in SSH's wire format. */
export function hostKeyOf(blob: Buffer): HostKey {
  const type = typeOf(blob);
  if (type === undefined) throw new Error('The host key is damaged: it does not start with its type.');
  return { type, blob };
}

export function fingerprint(key: HostKey): string {
  return `SHA256:${createHash('sha256').update(key.blob).digest('base64').replace(/=+$/, '')}`;
}

/** An editor's byte order mark must not hide a pin, or a changed key would look like a first use. */
function withoutByteOrderMark(bytes: Buffer): Buffer {
  const start = bytes.toString('hex', 0, 3);
  if (start === 'efbbbf') return bytes.subarray(3);
  if (!/^(fffe|feff)/.test(start)) return bytes;
  return Buffer.from(new TextDecoder(start.startsWith('ff') ? 'utf-16le' : 'utf-16be').decode(bytes));
}

/** Each line keeps its ending and, through Latin-1, its very bytes. */
async function readLines(file: string): Promise<string[]> {
  try {
    const text = withoutByteOrderMark(await readFile(file)).toString('latin1');
    return text.split(/(?<=\n|\r(?!\n))/);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw new Error(`Cannot read the host keys in ${file}: ${messageOf(error)}`, { cause: error });
  }
}

export const hasKey = (keys: HostKey[], key: HostKey) => keys.some(({ blob }) => blob.equals(key.blob));

function pinsIn(lines: string[], name: string): Pins {
  const pins: Pins = { keys: [], revoked: [], authorities: [] };
  const lists = new Map([
    [undefined, pins.keys],
    ['@revoked', pins.revoked],
    ['@cert-authority', pins.authorities],
  ]);
  for (const line of lines.map(parseLine)) {
    if (!line || !matchesHosts(line.hosts, name)) continue;
    const list = lists.get(line.marker);
    if (list && !hasKey(list, line.key)) list.push(line.key);
  }
  return pins;
}

/** A missing file holds no pins; one that cannot be read is an error. A key can be in both lists. */
export async function readPins(
  file: string,
  address: string,
  port: number,
  jumps: Jumps = [],
): Promise<Pins> {
  return pinsIn(await readLines(file), routedName(address, port, jumps));
}

async function replaceFile(file: string, text: string): Promise<void> {
  try {
    await writePrivateFile(file, Buffer.from(text, 'latin1'));
  } catch (error) {
    throw new Error(`Cannot write the host keys in ${file}: ${messageOf(error)}`, { cause: error });
  }
}

async function pin(file: string, address: string, port: number, key: HostKey, jumps: Jumps): Promise<void> {
  // Anything else would be a pattern, a marker or a second line, and so vouch for other hosts.
  if (![...jumps, { address }].every((hop) => /^[\p{L}\p{M}\p{N}._:%-]+$/u.test(hop.address))) {
    throw new Error(`Cannot pin a key for ${JSON.stringify(address)}: it is no host name or IP address.`);
  }
  const name = routedName(address, port, jumps);
  const entry = `${name} ${key.type} ${key.blob.toString('base64')}`;
  if (!parseLine(entry)?.key.blob.equals(key.blob)) {
    throw new Error(`Cannot pin the key of ${address}: it is damaged or of an unknown type.`);
  }
  const lines = (await readLines(file)).map((text) => {
    const line = parseLine(text);
    const conflicts = line && !line.marker && !hasKey([line.key], key) && matchesHosts(line.hosts, name);
    return conflicts ? withoutHost(line, name) : text;
  });
  const { keys, revoked } = pinsIn(lines, name);
  if (hasKey(revoked, key)) throw new Error(`Cannot pin the key of ${address}: ${file} marks it as revoked.`);
  const kept = lines.join('');
  const ending = kept.includes('\r\n') ? '\r\n' : '\n';
  const gap = kept === '' || kept.endsWith('\n') ? '' : ending;
  await replaceFile(file, keys.length > 0 ? kept : kept + gap + entry + ending);
}

const writes = new PQueue({ concurrency: 1 });

/** Makes this the only key that matches the address. Other hosts keep theirs, and other lines their bytes. */
export function writePin(
  file: string,
  address: string,
  port: number,
  key: HostKey,
  jumps: Jumps = [],
): Promise<void> {
  return writes.add(() => pin(file, address, port, key, jumps));
}
