/** Which names of settings suggest a secret. */

export type SettingKind = 'password' | 'secret' | 'token' | 'key';

export function set(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

/** After "password" or "secret", these make the setting one about a secret. */
const DESCRIBES = set(`
  file files filename path dir directory name names ref id ids arn url uri endpoint type format length len size min
  max minlen age days lifetime ttl timeout expiry expires expire expired expiration policy authentication auth
  encryption algorithm algo method methods scheme enabled enable disabled required reset change changed check command
  cmd prompt field label hint history count attempts tries retries strength complexity query attribute attr filter
  store manager provider backend engine version validators hashers hasher encoder login stdin env mode class
  maps map table at date time updated created set status state error errors message msg hashing rounds cost rule
  rules regex pattern placeholder title description help link page form button visible valid invalid
  protected less limit warning grace lock lockout rotation location header column col
  txt php py js ts rb go sh c h rs java yml yaml json conf cfg ini xml html md log service socket so
`);
/** After "token" or "key", these leave it the secret itself. */
const QUALIFIES = set('base b data value hex hash old new prod production staging dev test live secret');
const SECRET_KEYS = set(`
  api secret private priv access app application auth encryption encrypt crypt cipher signing sign license licence
  master shared preshared client account session jwt hmac admin service webhook deploy unseal recovery subscription
  des aes cf
`);
const PLAIN_KEYS = set(`
  public pub publishable primary foreign unique sort partition cache gpg host site routing index hash object s3 group
  row lookup idempotency meta
`);
/** A name that begins with one of these holds a yes or a no, or a label. */
const ASKS = set('has is was needs uses forgot show hide');
const PLAIN_PASSES = set('proxy fastcgi uwsgi scgi grpc memcached first second single multi render by');
const PLAIN_TOKENS = set('next page continuation unexpected cancellation eos bos pad per');

function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

function kindByLastWord(name: string, word: string, before: string | undefined): SettingKind | undefined {
  if (
    /^(?:(?:db|require|admin|user|root|smtp|ssh|store|key|mail|ftp|mysql|pg|redis|auth|control)?pass|(?:bind|root|db|admin)?ps?wd?|passwort|psk|masterauth)$/.test(
      word,
    )
  )
    return PLAIN_PASSES.has(before ?? '') ? undefined : 'password';
  if (word.endsWith('token')) return PLAIN_TOKENS.has(before ?? '') ? undefined : 'token';
  if (/^(?:auth|authtok|credentials?|(?:password)?salt)$/.test(word)) return 'token';
  if (!word.endsWith('key')) return undefined;
  const qualifier = word.slice(0, -3) || before;
  if (qualifier === undefined || PLAIN_KEYS.has(qualifier)) return undefined;
  return SECRET_KEYS.has(qualifier) || /^[A-Z\d_]+_KEY_?$/.test(name) ? 'key' : undefined;
}

const KINDS_KEPT = 1000;
const kinds = new Map<string, SettingKind | undefined>();

/** A log repeats a few names on every line, so the answers are kept. */
export function kindOfName(name: string): SettingKind | undefined {
  if (kinds.size >= KINDS_KEPT) kinds.clear();
  // A copy, since a slice keeps all of the text that it was cut from in memory.
  if (!kinds.has(name)) kinds.set(Buffer.from(name).toString(), kindByWords(name));
  return kinds.get(name);
}

function kindByWords(name: string): SettingKind | undefined {
  if (/^(?:NOPASSWD|(?:ch|ht|g|smb)passwd)$/.test(name)) return undefined;
  const words = wordsOf(name);
  if (words.length > 1 && ASKS.has(words[0] ?? '')) return undefined;
  const strong = words.findLastIndex((word) => /(?:password|passwd|passphrase|secret)$/.test(word));
  if (strong >= 0 && !words.slice(strong + 1).some((word) => DESCRIBES.has(word)))
    return words[strong]?.endsWith('secret') ? 'secret' : 'password';
  while (QUALIFIES.has(words.at(-1) ?? '')) words.pop();
  return kindByLastWord(name, words.at(-1) ?? '', words.at(-2));
}
