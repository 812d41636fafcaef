/** An OpenSSH host certificate (PROTOCOL.certkeys). The system's ssh, which alone is shown one, checks its signature. */
import { matchesPatternList } from '../../policy/wildcard.ts';
import { fields, WireReader } from '../ssh2/keys/wire.ts';
import { FIELD_COUNTS, typeOf, type HostKey } from './known-hosts-line.ts';

const SUFFIX = '-cert-v01@openssh.com';
const HOST_CERTIFICATE = 2;

export interface Certificate {
  key: HostKey;
  authority: HostKey;
  isForHost: boolean;
  principals: string[];
  /** In epoch seconds. */
  validFrom: number;
  validUntil: number;
  hasCriticalOptions: boolean;
}

/** Undefined for a plain key. Throws if it is damaged. */
export function certificateOf(shown: HostKey): Certificate | undefined {
  if (!shown.type.endsWith(SUFFIX)) return undefined;
  const type = shown.type.slice(0, -SUFFIX.length);
  const reader = new WireReader(shown.blob);
  const next = (count: number) => Array.from({ length: count }, () => reader.field());
  const time = () => Number(reader.take(8).readBigUInt64BE());
  next(2); // The type and a nonce.
  const key = { type, blob: fields(type, ...next((FIELD_COUNTS.get(type) ?? 1) - 1)) };
  reader.take(8); // The serial number.
  const isForHost = reader.uint32() === HOST_CERTIFICATE;
  next(1); // Its id.
  const principals = [];
  for (const names = new WireReader(reader.field()); !names.isAtEnd;)
    principals.push(names.field().toString());
  const [validFrom, validUntil] = [time(), time()];
  const hasCriticalOptions = reader.field().length > 0;
  next(2); // Extensions and a reserved field.
  const blob = reader.field();
  const authority = { type: typeOf(blob) ?? '', blob };
  return { key, authority, isForHost, principals, validFrom, validUntil, hasCriticalOptions };
}

const day = (seconds: number) =>
  new Date(Math.min(seconds * 1000, 8.64e15)).toISOString().split('T')[0] ?? '';

/** Why it does not vouch for this address now, as the end of "Its certificate …". */
export function faultOf(certificate: Certificate, address: string): string | undefined {
  const { principals, validFrom, validUntil } = certificate;
  const now = Date.now() / 1000;
  if (!certificate.isForHost) return 'was made for a user, not for a server';
  if (certificate.hasCriticalOptions) return 'has restrictions that Gatehouse does not know';
  if (now < validFrom) return `is not valid before ${day(validFrom)}`;
  if (now >= validUntil) return `expired on ${day(validUntil)}`;
  const names = principals.some((name) => matchesPatternList([name], address.toLowerCase()));
  return names ? undefined : `was not made for ${address}`;
}
