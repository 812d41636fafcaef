import type { Alphabet } from '../alphabet.ts';
import { type Findings, matchAt, matchFrom } from './findings.ts';
import { lineBefore, locationOf, PREFIX_REACH } from './line.ts';
import { isSecretValue, looksRandom } from './plain-values.ts';
import { readsAsText } from './reach.ts';
import { type Setting, valueOf } from './setting-values.ts';
import { kindOfName } from './setting-words.ts';

const SECRET_WORDS = ['pass', 'pw', 'psw', 'secret', 'token', 'key', 'auth', 'salt', 'psk', 'credential'];
/** A word that suggests a secret, the rest of its name, and a character that can follow a setting's name. */
const NAME_END = new RegExp(String.raw`(?:${SECRET_WORDS.join('|')})[\w.-]{0,48}(?=[ \t=:>"'\\\]%&,])`, 'gi');
const NAME_CHARACTER = /[\w.-]/;
const BARE_KEY = /^key$/i;
const COLON = /["']?:/y;

/** `key` alone names a secret only by its place or by the look of its value. */
function isSecretKey({ text, nameStart, nameEnd }: Setting, value: string): boolean {
  const prefix = lineBefore(text, nameStart);
  if (/crypt\W{1,16}$/.test(prefix)) return true;
  if (/(?:[?&]|&amp;|%3F|%26|\\u0026)$/i.test(prefix))
    return value.length >= 6 && !readsAsText(value) && !/\.[a-z\d]{2,4}$|^[a-z_-]+\d{1,4}$/.test(value);
  const isArrow = /^(?:["']\s*=>|>)/.test(text.slice(nameEnd, nameEnd + 16));
  if (isArrow && /^(?=.*[A-Z])(?=.*[a-z])(?=.*\d)[^\s./]{8,}$/.test(value)) return true;
  // In JSON and in logs, a key of hex digits is most often a cache's.
  return looksRandom(value, isArrow || /^\s*$/.test(prefix));
}

function settingAt(text: string, found: RegExpExecArray): Setting | undefined {
  const nameEnd = found.index + found[0].length;
  let nameStart = found.index;
  while (found.index - nameStart < 64 && NAME_CHARACTER.test(text.charAt(nameStart - 1))) nameStart--;
  const lead = text.slice(nameStart, found.index);
  const escape = text[nameStart - 1] === '%' ? /^(?:25)?[23][\dA-F]/i : /^u00[\da-f]{2}|^n/;
  if (/[%\\]/.test(text.charAt(nameStart - 1))) nameStart += escape.exec(lead)?.[0].length ?? 0;
  else if (lead.includes('-')) {
    // grep puts `13-` or `file-` before a line of context.
    const line = lineBefore(text, found.index);
    const location = locationOf(line);
    if (/^\d+-|-\d+-|\/|\.(?:c[on]{0,2}f|ya?ml|env|ini)-/.test(location))
      nameStart = Math.max(nameStart, found.index - line.length + location.length);
  }
  // A single dash is a diff's mark or a Java option, and no part of the name.
  if (text[nameStart] === '-' && text[nameStart + 1] !== '-') nameStart++;
  const name = text.slice(nameStart, nameEnd);
  const kind = BARE_KEY.test(name) ? 'key' : kindOfName(name);
  return kind && { text, name, kind, nameStart, nameEnd };
}

/**
 * Finds the values of settings whose names suggest a secret, in the usual syntaxes.
 * Returns those with a colon after the name, since YAML may go on with them below.
 */
export function findSettings(text: string, alphabet: Alphabet, findings: Findings) {
  const heads: { setting: Setting; isSecret: boolean }[] = [];
  if (!SECRET_WORDS.some((word) => alphabet.mayContainInAnyCase(word))) return heads;
  let longValueEnd = 0;
  for (let found = matchFrom(NAME_END, text, 0); found;) {
    const setting = settingAt(text, found);
    const isBare = BARE_KEY.test(setting?.name ?? '');
    const value = setting && !(isBare && found.index < longValueEnd) && valueOf(setting);
    if (setting && value) {
      const { start, secret, kind = setting.kind } = value;
      const isSecret = isSecretValue(setting, secret) && (!isBare || isSecretKey(setting, secret));
      findings.undecided(start);
      if (isSecret) findings.secret(start, start + secret.length, kind);
      if (!isBare && matchAt(COLON, text, setting.nameEnd)) heads.push({ setting, isSecret });
      // The value of a plain `key` may itself hold a setting. A long one is gone through only once more.
      if (isBare && !isSecret) {
        if (value.next - start > PREFIX_REACH) longValueEnd = value.next;
        value.next = start;
      }
    }
    found = matchFrom(NAME_END, text, value ? value.next : found.index + found[0].length);
  }
  return heads;
}
