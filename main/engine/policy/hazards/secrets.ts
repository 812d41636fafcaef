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
/** Files, and folders with all that is in them. They also count below another root, such as a backup. */
const SECRET_PLACES = [
  ...nameSet(`etc/shadow* etc/gshadow* etc/security/opasswd etc/ssl/private etc/pki/tls/private etc/wireguard
    etc/letsencrypt/keys etc/letsencrypt/accounts etc/mysql/debian.cnf etc/postfix/sasl_passwd* etc/ipsec.secrets
    etc/ppp/*-secrets etc/NetworkManager/system-connections etc/kubernetes/*.conf etc/rancher/k3s/k3s.yaml
    etc/dropbear etc/apt/auth.conf* var/backups/*shadow* run/secrets run/credentials proc/*/environ
    proc/*/task/*/environ proc/*/mem proc/kcore .ssh .gnupg .aws .azure .kube .docker .config/gcloud .config/gh
    .password-store .gatehouse`),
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
const SECRET_PATH = new RegExp(`/(${toSource(SECRET_NAMES)})$|/(${toSource(SECRET_PLACES)})(/|$)`, 'i');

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

/** Whether a glob, or a folder that is read whole, reaches one of the places. */
function reaches(path: string, places: string[], recursive: boolean): boolean {
  const parts = segments(path);
  const tests = parts.map(segmentTest);
  return places.map(segments).some((place) => {
    const fitsAt = (start: number) =>
      place.every(
        (pattern, index) =>
          tests[start + index]?.(pattern) ?? (recursive && (index > 0 || !pattern.startsWith('.'))),
      );
    // Away from the root a bare wildcard is no evidence: `/srv/*/*` is not taken for `etc/shadow`.
    return (
      fitsAt(0) ||
      parts.some(
        (part, start) =>
          start > 0 &&
          !/^[*?[]/.test(part) &&
          (!recursive || part.startsWith('.') || start + place.length <= parts.length) &&
          fitsAt(start),
      )
    );
  });
}

export interface Reach {
  glob?: boolean;
  recursive?: boolean;
}

function reachesKnownSecret(path: string, { glob, recursive }: Reach): boolean {
  if (PUBLIC_FILE.test(path)) return false;
  if (SECRET_PATH.test(path)) return true;
  if ((glob || recursive) && reaches(path, SECRET_PLACES, recursive === true)) return true;
  if (
    recursive &&
    ABOVE_SECRETS.some(
      (place) => segments(path).length <= segments(place).length && reaches(path, [place], true),
    )
  )
    return true;
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (!glob || !hasWildcard(name) || (PLAIN_FOLDER.test(path) && !name.startsWith('.'))) return false;
  return SECRET_NAMES.some(segmentTest(name));
}

/** A pattern that starts with `/` is a whole path, any other may start in any folder; both cover what is below. */
function ownerTest(pattern: string): (path: string, reach: Reach) => boolean {
  const place = pattern.replace(/^(~|\.)\//, '').replace(/(?<=[^/])\/$/, '');
  const isAbsolute = place.startsWith('/');
  const whole = isAbsolute ? place : `*/${place}`;
  const matchers = [wildcard(whole), wildcard(`${whole.replace(/\/$/, '')}/*`)];
  const home = /^\/(root|home\/[^/]+)/.exec(place)?.[0] ?? HOME;
  return (resolved, { glob, recursive }) => {
    const path = resolved.replace(HOME, () => home);
    if (matchers.some((matches) => matches(path))) return true;
    if (isAbsolute) return (glob || recursive) === true && reaches(path, [place], recursive === true);
    const tail = segments(path).slice(-segments(place).length).join('/');
    return glob === true && (reaches(path, [place], false) || reaches(tail, [place], false));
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
