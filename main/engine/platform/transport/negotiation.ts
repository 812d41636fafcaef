/** Why a client and a server have no algorithm in common: the server is too old for it, or too new. */
import { Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Handshake } from './handshake.ts';
import { unreachable } from './routes.ts';

const OLD = /sha1|cbc|md5|ripemd|arcfour|^ssh-(rsa|dss)$/;
const NO_ALGORITHM = /^(ext-info-|kex-strict-|kexguess)/;
const KINDS = [
  ['exchange', /exchange/, 'key exchange algorithm'],
  ['hostKey', /host key/, 'host key format'],
  ['cipher', /cipher/, 'cipher'],
  ['mac', /MAC/, 'MAC'],
] as const;

/** The server accepts only algorithms that are not outdated, and that this client lacks. */
export class AlgorithmsLacking extends Refusal {
  /** Such as "accepts only the cipher …". */
  readonly demand: string;

  constructor(demand: string) {
    super('ssh_failed', `The server ${demand}.`, { step: 'port' });
    this.demand = demand;
  }
}

/** Undefined unless the client's message is about a failed negotiation. */
export function negotiationFailure(
  server: Server,
  message: string,
  { offer }: Handshake,
): Refusal | undefined {
  const said = /no matching ([^.\n]+)/.exec(message)?.[1] ?? '';
  const [list, , kind] = KINDS.find(([, pattern]) => pattern.test(said)) ?? [];
  if (!list || !offer) return undefined;
  const names = offer[list].filter((name) => /^[\w@.+-]{1,64}$/.test(name) && !NO_ALGORITHM.test(name));
  if (!names.some((name) => OLD.test(name)))
    return new AlgorithmsLacking(`accepts only the ${kind} ${names.slice(0, 6).join(' or ')}`);
  const advice = server.oldAlgorithms
    ? 'not even with old algorithms allowed'
    : 'it may be an old device, for which "Allow old algorithms" can be turned on';
  return unreachable(server, 'port', `it has no ${kind} in common with Gatehouse; ${advice}`);
}
