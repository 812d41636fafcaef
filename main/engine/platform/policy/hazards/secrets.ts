import { cleanPatterns, escapeRegExp, wildcard } from '../wildcard.ts';
import { nameSet } from '../wording.ts';
import { HOME, resolvePath } from './paths.ts';

/** File names that hold secrets in any folder. */
const SECRET_NAMES = [
  ...nameSet(`.env .env.* .env-* .env_* .envrc *.env config.json wp-config.php wp-config.php* configuration.php
    settings.php env.php config.inc.php local_settings.py database.yml secrets.* secret.* credentials credentials.*
    auth.json id_rsa id_dsa id_ecdsa id_ed25519 id_rsa* id_ed25519* id_ecdsa* ssh_host_*_key *.key *.pem *.p12 *.pfx
    *.jks *.keystore *.ppk *.kdbx *.keytab *.tfstate *.tfvars .netrc .pgpass .my.cnf .mylogin.cnf .npmrc .pypirc
    .htpasswd .git-credentials .vault-token .s3cfg .*_history rclone.conf acme.json`),
];
/** The same, but too rare to hold a glob such as `*.txt` back for. */
const RARE_NAMES = [...nameSet('password.txt passwords.txt *_password.txt *.secret .smbcredentials')];
/** A packed or set-aside copy holds what the file holds. */
const COPY_SUFFIX = /(\.(gz|xz|bz2|zst|bak|old|orig|save|backup|\d+)|~){1,4}$/i;
/** Files and folders in known places. They also count below another root, such as a backup. */
const SECRET_FILES = [
  ...nameSet(`etc/shadow* etc/gshadow* etc/security/opasswd etc/mysql/debian.cnf etc/postfix/sasl_passwd*
    etc/ipsec.secrets etc/ppp/*-secrets etc/kubernetes/*.conf etc/rancher/k3s/k3s.yaml var/backups/*shadow*
    proc/*/environ proc/*/task/*/environ proc/*/mem proc/kcore`),
];
const SECRET_FOLDERS = [
  ...nameSet(`etc/ssl/private etc/pki/tls/private etc/wireguard etc/letsencrypt/keys etc/letsencrypt/accounts
    etc/NetworkManager/system-connections etc/dropbear etc/apt/auth.conf* run/secrets run/credentials .ssh
    .gnupg .aws .azure .kube .docker .config/gcloud .config/gh .password-store .gatehouse var/tmp/gatehouse-*`),
];
const PUBLIC_FILE =
  /(\.pub|\/\.env\.(example|sample|dist|template)|\/\.ssh\/(known_hosts|authorized_keys2?)|\/(cert|chain|fullchain|ca|dhparams?)\d*\.pem|^\/etc\/ssl\/certs\/[^/]+\.pem)$/i;
/** Folders where a wide glob such as `*` is not expected to meet one of the secret names. */
const PLAIN_FOLDER =
  /\/logs?\/|^\/(proc|sys)\/|^\/etc\/(nginx|apache2|httpd)\/(sites|conf|mods|modules|snippets)[^/]*\/|^\/etc\/(cron[^/]*|apt|systemd|netplan|fail2ban|php|[^/]+\.d|[^/]+\/[^/]+\.d)\/|^\/var\/spool\/cron\//;
/** Folders that are known to have secrets somewhere below. */
const ABOVE_SECRETS = [...nameSet('root home/* etc/ssh etc/letsencrypt/live/* etc/letsencrypt/archive/*')];

const toSource = (patterns: string[]) =>
  patterns.map((pattern) => pattern.split('*').map(escapeRegExp).join('[^/]*')).join('|');
const SECRET_PATH = new RegExp(
  `/(${toSource([...SECRET_NAMES, ...RARE_NAMES, ...SECRET_FILES])})$|/(${toSource(SECRET_FOLDERS)})(/|$)`,
  'i',
);

const segments = (path: string) => path.split('/').filter(Boolean);
const hasWildcard = (text: string) => /[*?[]/.test(text);

/** Tells which patterns one segment of a path may stand for. A bracket counts as any one character. */
function segmentTest(segment: string): (pattern: string) => boolean {
  const glob = segment.replace(/\[[^\]]+\]/g, '?');
  const matches = wildcard(glob);
  const stem = /^[^*?]+(?=\.[^.]*$)/.exec(glob)?.[0] ?? 'a';
  return (pattern) => {
    // The shell's wildcards do not match a leading dot.
    if (pattern.startsWith('.') && !glob.startsWith('.')) return false;
    if (!pattern.includes('*'))
      return pattern.includes('?') ? wildcard(pattern)(glob) || matches(pattern) : matches(pattern);
    const samples = pattern.startsWith('*') ? ['a', stem] : ['', 'a'];
    return wildcard(pattern)(glob) || samples.some((sample) => matches(pattern.replaceAll('*', sample)));
  };
}

export interface Reach {
  glob?: boolean;
  recursive?: boolean;
}

/**
 * Tells whether a glob, or a folder that is read whole, reaches a place. With `below`, a path that leads
 * further into the place counts too.
 */
function placeTest(path: string, { recursive }: Reach): (place: string, below: boolean) => boolean {
  const parts = segments(path);
  const tests = parts.map(segmentTest);
  return (place, below) => {
    const patterns = segments(place);
    const fitsAt = (start: number) => {
      const spare = parts.length - start - patterns.length;
      const mayBeAbove = recursive === true && (start === 0 || place.startsWith('.'));
      if (spare > 0 ? !below : spare < 0 && !mayBeAbove) return false;
      return patterns.every((pattern, index) => tests[start + index]?.(pattern) ?? true);
    };
    // Away from the root a bare wildcard is no evidence: `/srv/*/*` is not taken for `etc/shadow`.
    return fitsAt(0) || parts.some((part, start) => start > 0 && !/^[*?[]/.test(part) && fitsAt(start));
  };
}

function reachesKnownSecret(path: string, reach: Reach): boolean {
  const original = path.replace(COPY_SUFFIX, '');
  if (PUBLIC_FILE.test(original)) return false;
  if (SECRET_PATH.test(path) || SECRET_PATH.test(original)) return true;
  if (!reach.glob && !reach.recursive) return false;
  const reaches = placeTest(path, reach);
  if (SECRET_FILES.some((file) => reaches(file, false))) return true;
  if (SECRET_FOLDERS.some((folder) => reaches(folder, true))) return true;
  const isAbove = (folder: string) =>
    segments(path).length <= segments(folder).length && reaches(folder, false);
  if (reach.recursive && ABOVE_SECRETS.some(isAbove)) return true;
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (!reach.glob || !hasWildcard(name) || (PLAIN_FOLDER.test(path) && !name.startsWith('.'))) return false;
  return SECRET_NAMES.some(segmentTest(name));
}

/** A pattern that starts with `/` is a whole path, any other may start in any folder; both cover what is below. */
function ownerTest(pattern: string): (path: string, reach: Reach) => boolean {
  const place = pattern.replace(/^(~|\.)\//, '').replace(/(?<=[^/])\/$/, '');
  const isAbsolute = place.startsWith('/');
  const whole = isAbsolute ? place : `*/${place}`;
  const matchers = [wildcard(whole), wildcard(`${whole.replace(/\/$/, '')}/*`)];
  const home = /^\/(root|home\/[^/]+)/.exec(place)?.[0] ?? HOME;
  return (resolved, reach) => {
    const path = resolved.replace(HOME, () => home);
    if (matchers.some((matches) => matches(path))) return true;
    if (isAbsolute) return (reach.glob || reach.recursive) === true && placeTest(path, reach)(place, true);
    const tail = segments(path).slice(-segments(place).length).join('/');
    return reach.glob === true && [path, tail].some((glob) => placeTest(glob, {})(place, true));
  };
}

/** Builds the test for resolved paths. */
export function secretTest(
  ownerPatterns: readonly string[] = [],
): (resolved: string, reach: Reach) => boolean {
  const tests = [reachesKnownSecret, ...cleanPatterns(ownerPatterns).map(ownerTest)];
  return (resolved, reach) => tests.some((test) => test(resolved, reach));
}

export const holdsSecrets = (path: string, ownerPatterns?: string[]): boolean =>
  secretTest(ownerPatterns)(resolvePath(path), {});
