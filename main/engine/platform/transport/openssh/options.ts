/** The arguments of every ssh that Gatehouse starts. None holds a secret. */
import type { Server } from '../../../../contract/settings.ts';
import type { HostKeyVerifier } from '../host-keys/trust.ts';
import { hostKeyOrder } from '../ssh2/algorithms.ts';
import { KEEPALIVE_MS, MISSED_KEEPALIVES } from '../ssh2/ssh2-transport.ts';
import type { Identity } from './identity.ts';

const OLD_ALGORITHMS = [
  'KexAlgorithms=+diffie-hellman-group14-sha1,diffie-hellman-group-exchange-sha1,diffie-hellman-group1-sha1',
  'Ciphers=+aes256-cbc,aes128-cbc,3des-cbc',
  'MACs=+hmac-sha1-96,hmac-md5',
  'PubkeyAcceptedAlgorithms=+ssh-rsa',
];

/** A path as the value of an option, in which ssh would act on spaces, quotes and `%`. */
export const pathValue = (path: string) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;

export const asOptions = (settings: (string | false | undefined)[]) =>
  settings.flatMap((setting) => (setting ? ['-o', setting] : []));

function hostKeyAlgorithms({ oldAlgorithms }: Server, { pinnedKeyTypes, hasAuthority }: HostKeyVerifier) {
  const sorted = hostKeyOrder(pinnedKeyTypes, oldAlgorithms);
  const certificates = hostKeyOrder([], false).map((name) => `${name}-cert-v01@openssh.com`);
  return hasAuthority ? [...certificates, ...sorted] : [...sorted, ...certificates];
}

/** No configuration file is read, so everything that is not set here has ssh's default: no forwarding at all. */
export function loginArguments(
  server: Server,
  identity: Identity,
  verifier: HostKeyVerifier,
  knownHosts: string,
) {
  const keys = server.login === 'password' ? '' : 'publickey,';
  const settings = [
    `HostKeyAlias=${pathValue(server.address.replace(/%.*/, ''))}`,
    `HostKeyAlgorithms=${hostKeyAlgorithms(server, verifier).join()}`,
    `UserKnownHostsFile=${pathValue(knownHosts)}`,
    'GlobalKnownHostsFile=none',
    'StrictHostKeyChecking=yes',
    'UpdateHostKeys=no',
    'CheckHostIP=no',
    `PreferredAuthentications=${keys}keyboard-interactive,password`,
    'NumberOfPasswordPrompts=1',
    ...['none', ...identity.files].map((file) => `IdentityFile=${pathValue(file)}`),
    identity.certificate && `CertificateFile=${pathValue(identity.certificate)}`,
    identity.onlyFiles && 'IdentitiesOnly=yes',
    'EscapeChar=none',
    `ServerAliveInterval=${KEEPALIVE_MS / 1000}`,
    `ServerAliveCountMax=${MISSED_KEEPALIVES}`,
    ...(server.oldAlgorithms ? OLD_ALGORITHMS : []),
  ];
  return ['-F', 'none', '-l', server.user, ...asOptions(settings)];
}
