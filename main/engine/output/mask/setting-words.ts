/** Which names of settings suggest a secret, and which values are plainly none. */

export type SettingKind = 'password' | 'secret' | 'token' | 'key';

function set(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

/** After "password" or "secret", these make the setting one about a secret. */
const DESCRIBES = set(`
  file files filename path dir directory name names ref id ids arn url uri endpoint type format length len size min
  max minlen age days lifetime ttl timeout expiry expires expire expired expiration policy authentication auth
  encryption algorithm algo method methods scheme enabled enable disabled required reset change changed check command
  cmd prompt field label hint history count attempts tries retries strength complexity query attribute attr filter
  store manager provider backend engine version validators hashers hasher encoder login stdin env mode class
  txt php py js ts rb go sh c h rs java yml yaml json conf cfg ini xml html md log service socket so
`);
/** After "token" or "key", these leave it the secret itself. */
const QUALIFIES = set('base b data value hex hash old new prod production staging dev test live secret');
const SECRET_KEYS = set(`
  api secret private priv access app application auth encryption encrypt crypt cipher signing sign license licence
  master shared preshared client account session jwt hmac admin service webhook deploy unseal recovery subscription
`);
const PLAIN_KEYS = set(`
  public pub publishable primary foreign unique sort partition cache gpg host site routing index hash object s3 group
  row lookup idempotency
`);
const PLAIN_PASSES = set('proxy fastcgi uwsgi scgi grpc memcached first second single multi render by');
const PLAIN_TOKENS = set('next page continuation unexpected cancellation eos bos pad per');

function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

function kindByLastWord(name: string, word: string, before: string | undefined): SettingKind | undefined {
  if (
    /^(?:(?:db|require|admin|user|root|smtp|ssh|store|key)?pass|(?:bind|root)?pw|(?:db)?pwd|psk|masterauth)$/.test(
      word,
    )
  )
    return PLAIN_PASSES.has(before ?? '') ? undefined : 'password';
  if (word.endsWith('token')) return PLAIN_TOKENS.has(before ?? '') ? undefined : 'token';
  if (/^(?:auth|credentials?|salt)$/.test(word)) return 'token';
  if (!word.endsWith('key')) return undefined;
  const qualifier = word.slice(0, -3) || before;
  if (qualifier === undefined || PLAIN_KEYS.has(qualifier)) return undefined;
  return SECRET_KEYS.has(qualifier) || /^[A-Z\d_]+_KEY$/.test(name) ? 'key' : undefined;
}

export function kindOfName(name: string): SettingKind | undefined {
  if (/^(?:NOPASSWD|(?:ch|ht|g|smb)passwd)$/.test(name)) return undefined;
  const words = wordsOf(name);
  const strong = words.findLastIndex((word) => /(?:password|passwd|passphrase|secret)$/.test(word));
  if (strong >= 0 && !words.slice(strong + 1).some((word) => DESCRIBES.has(word)))
    return words[strong]?.endsWith('secret') ? 'secret' : 'password';
  while (QUALIFIES.has(words.at(-1) ?? '')) words.pop();
  return kindByLastWord(name, words.at(-1) ?? '', words.at(-2));
}

const NO_SECRET = set(`
  yes no true false on off none null nil undefined empty unset required optional enabled disabled auto ask prompt
  string str text boolean bool number any files compat systemd changed updated unchanged expired incorrect invalid
  missing failed ok prohibit-password without-password include same-origin omit x
`);
const VARIABLE = /^\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*|\d)$/;
const TEMPLATE = /^(?:\$[{(]|\{\{|\{%|<%|<\?|%\(|%env\(|#\{|`|!(?:vault|secret|env|Ref)\b)/;
const STAND_IN =
  /^(?:\*+|x{3,}|\.{3}|…|%s|%\w+%|\{\w*\}|<[A-Za-z_ -]+>|[[(](?:redacted|hidden|filtered|none|null)[\])])$/i;
const PATH = /^(?:(?:~|\.{1,2})\/|\/(?:etc|home|root|run|var|usr|opt|srv|tmp|mnt|dev)\/)[\w./@-]*$/;
const KEY_FILE = /^[\w./-]+\.(?:pem|key|crt|p12|pfx|jks|json|txt|gpg|asc)$/;

/** Whether the text opens something that stands for a secret held elsewhere, as `${VAR}` does. */
export function opensTemplate(text: string): boolean {
  return TEMPLATE.test(text);
}

export function isReference(value: string): boolean {
  return opensTemplate(value) || VARIABLE.test(value) || STAND_IN.test(value);
}

export function isPlainValue(value: string): boolean {
  if (value.length > 512) return false;
  return NO_SECRET.has(value.toLowerCase()) || isReference(value) || PATH.test(value) || KEY_FILE.test(value);
}

const CALLEE = String.raw`^(?:await |new )?[$A-Za-z_][\w$.:>-]{0,80}`;
const CALL_OPENING = new RegExp(String.raw`${CALLEE}[([]["':$]`);
const CALL = new RegExp(String.raw`${CALLEE}\((?:[\w., ]{0,80}\))?$`);

/** Whether the text opens source code that fetches a secret, as `getenv("X")` and `env['X']` do. */
export function opensCall(text: string): boolean {
  return CALL_OPENING.test(text);
}

/** Source code rather than a secret: `readToken()`, `process.env.DB_PASSWORD`. */
export function isExpression(value: string): boolean {
  if (CALL.test(value)) return true;
  return /^\$?[a-z_]{1,40}(?:(?:\.|->)[A-Za-z_]{1,60}){1,6}$/.test(value) && kindOfName(value) !== undefined;
}
