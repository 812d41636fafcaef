// What Gatehouse does with each keyword of ssh_config.
import type { Line } from './lines.ts';

const list = (names: string) => names.trim().split(/\s+/);

const USED = list(`host match include hostname port user identityfile identitiesonly identityagent
  certificatefile proxycommand proxyjump tag`);

/** These change nothing about which server is reached, as whom, or what a command finds there. */
const HARMLESS = list(`addkeystoagent batchmode canonicaldomains canonicalizefallbacklocal canonicalizemaxdots
  canonicalizepermittedcnames casignaturealgorithms challengeresponseauthentication channeltimeout checkhostip
  cipher clearallforwardings compression compressionlevel connectionattempts connecttimeout controlmaster
  controlpath controlpersist enableescapecommandline enablesshkeysign escapechar exitonforwardfailure
  fingerprinthash forkafterauthentication forwardx11timeout forwardx11trusted gatewayports globalknownhostsfile
  gssapiclientidentity gssapidelegatecredentials gssapikexalgorithms gssapikeyexchange gssapirenewalforcesrekey
  gssapiserveridentity gssapitrustdns hashknownhosts hostbasedacceptedalgorithms hostbasedkeytypes ignoreunknown
  ipqos kbdinteractiveauthentication kbdinteractivedevices keepalive loglevel logverbose
  nohostauthenticationforlocalhost numberofpasswordprompts obscurekeystroketiming passwordauthentication
  permitlocalcommand permitremoteopen preferredauthentications protocol pubkeyauthentication rekeylimit
  requesttty requiredrsasize rhostsrsaauthentication rsaauthentication sendenv serveralivecountmax
  serveraliveinterval sessiontype stdinnull streamlocalbindmask streamlocalbindunlink syslogfacility
  tcpkeepalive tunneldevice updatehostkeys usekeychain useprivilegedport useroaming userknownhostsfile
  verifyhostkeydns versionaddendum visualhostkey warnweakcrypto xauthlocation`);

const UNUSED: [names: string, consequence: string][] = [
  ['LocalForward RemoteForward DynamicForward Tunnel', 'Gatehouse forwards no ports'],
  ['ForwardAgent', 'commands on the server cannot use your SSH agent'],
  ['ForwardX11', 'programs on the server cannot open windows here'],
  ['RemoteCommand LocalCommand KnownHostsCommand', 'Gatehouse does not run that command'],
  ['SetEnv', 'commands on the server do not get those variables'],
  ['CertificateFile', 'Gatehouse takes only a certificate that lies beside the key, as KEY-cert.pub'],
  ['PKCS11Provider SecurityKeyProvider', 'Gatehouse does not talk to smart cards or security keys'],
  ['GSSAPIAuthentication HostbasedAuthentication', 'Gatehouse cannot log in that way'],
  ['HostKeyAlias RevokedHostKeys', "Gatehouse keeps its own record of the server's key"],
  ['CanonicalizeHostname', 'a short name gets no domain added, so check the address'],
  ['BindAddress BindInterface AddressFamily', 'this computer chooses the network to use'],
  ['ProxyUseFdpass', 'the proxy command has to carry the connection itself'],
  ['RefuseConnection', 'Gatehouse connects although ssh would refuse'],
  [
    'Ciphers MACs KexAlgorithms HostKeyAlgorithms PubkeyAcceptedAlgorithms PubkeyAcceptedKeyTypes',
    'Gatehouse chooses the algorithms',
  ],
];

const SENTENCES = new Map(
  UNUSED.flatMap(([names, consequence]) =>
    list(names).map((name) => [name.toLowerCase(), `${name} is not used: ${consequence}.`] as const),
  ),
);
const KNOWN = new Set([...USED, ...HARMLESS, ...SENTENCES.keys(), 'stricthostkeychecking']);

export const isKnown = (keyword: string) => KNOWN.has(keyword);
export const isUsed = (keyword: string) => USED.includes(keyword);
export const isOff = (value = 'no') => /^(no|false|off|none|any)$/i.test(value);

/** What the owner should know about a setting that applies to a host. */
export function unusedSentence({ keyword, words, location }: Line): string | undefined {
  if (!isKnown(keyword))
    return `The setting on ${location} is not one that Gatehouse knows. Check its spelling.`;
  if (keyword === 'stricthostkeychecking' && isOff(words[0])) {
    return "StrictHostKeyChecking is not used: Gatehouse always checks the server's key.";
  }
  return isOff(words[0]) ? undefined : SENTENCES.get(keyword);
}
