/** Where a value that was masked once can be masked again without blanking out ordinary text. */
import { kindOfName } from './setting-words.ts';

/**
 * `anywhere`: also inside longer text. `word`: where no letter or digit touches it.
 * `value`: only where it is a whole value, such as between quotes or alone on a line.
 */
export const REACHES = ['value', 'word', 'anywhere'] as const;
export type Reach = (typeof REACHES)[number];

const SHORTEST_LEARNED = 4;
const SHORTEST_TEXT = 6;
const LONGEST_LEARNED = 1024;
const SHORTEST_IN_WORD = 8;
const SHORTEST_PHRASE = 16;

/** Default passwords that are also everyday words on a server. Masking them hides much and protects nothing. */
const EVERYDAY = new Set(
  `password passwd secret default example testing changeme database postgres postgresql mariadb mongodb rabbitmq
  wordpress magento drupal joomla laravel symfony django docker ubuntu debian centos vagrant apache tomcat jenkins
  grafana elastic nextcloud oracle system server master manager administrator public private production staging
  development localhost deploy backup www-data unknown`.split(/\s+/),
);
const PATH_OR_URL = /^(?:[~.]*\/[a-z\d._/-]*$|[a-z]+:\/\/)/;
const NUMBER = /^[\d.:/ +-]+$/;
const CODE = /[\s()[\]{}]|->|::/;
const IDENTIFIER = /^[$@]?[A-Za-z_][A-Za-z_.]*\d?$/;
const WORDS = /\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{Lo}+/gu;

/** Whether it is made of words or is a number, as names, prose and source code are and a generated password is not. */
export function readsAsText(value: string): boolean {
  if (NUMBER.test(value)) return true;
  if (/\d/.test(value) || (/[!#%&*+=?@^~]|.\$/.test(value) && !CODE.test(value))) return false;
  const words = value.match(WORDS) ?? [];
  return words.join('').length >= 3 * words.length;
}

/** Such as `hashedPassword` or `access_token`, which source code assigns to a setting. */
const namesSecret = (value: string) =>
  IDENTIFIER.test(value) && /[_.\d]|[a-z][A-Z]/.test(value) && kindOfName(value) !== undefined;

/** Undefined for a value that is not worth remembering. `isCertain` says that it was typed as a password. */
export function reachOf(value: string, isCertain = false): Reach | undefined {
  if (value.length < SHORTEST_LEARNED || value.length > LONGEST_LEARNED) return undefined;
  if (EVERYDAY.has(value.toLowerCase()) || PATH_OR_URL.test(value)) return undefined;
  if (!isCertain && namesSecret(value)) return undefined;
  if (!readsAsText(value)) return value.length < SHORTEST_IN_WORD ? 'word' : 'anywhere';
  if (value.length < SHORTEST_TEXT) return undefined;
  const isPhrase = value.length >= SHORTEST_PHRASE && /^\p{L}[\p{L} -]+$/u.test(value);
  return isPhrase || isCertain ? 'word' : 'value';
}

const NAME_SETTING =
  /(?:user|name|database|db|host)["']?[ \t]*(?:=>|[=:,])[ \t]*["']?([\w.-]+)|:\/\/([\w.-]+):/gi;

/** Whether the text gives the same word as the name of a user, a database or a host, which is in plain view. */
export const isAlsoName = (value: string, text: string) =>
  [...text.matchAll(NAME_SETTING)].some(([, name, user]) => (name ?? user) === value);

const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;

/** Whether the reach covers a match, given some text before it and the character after it. */
export function covers(reach: Reach, lead: string, match: string, after: string): boolean {
  if (reach === 'anywhere') return true;
  if (reach === 'word') return !LETTER_OR_DIGIT.test(lead.slice(-1) + after);
  const before = lead.replace(/(?<=^|[\r\n=])[ \t]+$/, '').slice(-1);
  if (/^[\r\n]*$/.test(before + after)) return true;
  if (before === '"' || before === "'") return after === before || after === '\\';
  if (before === '>') return after === '<';
  return /[=:]/.test(before) && !/[\w./-]/.test(after) && !NUMBER.test(match);
}
