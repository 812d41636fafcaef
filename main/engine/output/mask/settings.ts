/* eslint-disable no-control-regex -- a NUL, a bell or an escape ends a value */
import type { Alphabet } from '../alphabet.ts';
import { type Findings, matchAt, matchFrom } from './findings.ts';
import {
  isExpression,
  isPlainValue,
  kindOfName,
  opensCall,
  opensTemplate,
  type SettingKind,
} from './setting-words.ts';

const TELLING_WORDS = ['pass', 'pw', 'secret', 'token', 'key', 'auth', 'salt', 'psk', 'credential'];
/** A telling word, the rest of its name, and a character that can follow a setting's name. */
const NAME_END = new RegExp(String.raw`(?:${TELLING_WORDS.join('|')})[\w.-]{0,48}(?=[ \t=:>"'\\\]])`, 'gi');
const NAME_CHARACTER = /[\w.-]/;
const ASSIGNMENT = /(?:\\?["'])?\]?[ \t]{0,64}(?:=>|[:?]=|=(?![=~]=? )|:(?!:))[ \t]{0,64}/y;
const NEXT_ARGUMENT = /["'][ \t]{0,64},[ \t]{0,64}(?=["'])/y;
const VALUE_ATTRIBUTE = /["'][ \t]{1,8}value=(?=["'])|"[ \t]?,[ \t]?"[Vv]alue":[ \t]?(?=")/y;
const TAG_END = /["']?>(?:<!\[CDATA\[)?/y;
const SPACES = /[ \t]{1,64}/y;
const QUOTE = /\\?["']/y;
const WORD = /[^\s\0\x07\x1b]+/y;
const REST_OF_LINE = /[^\r\n\0\x07\x1b]+/y;
const ELEMENT_TEXT = /[^<\r\n]+/y;
const WORD_END =
  /[\s\0\x07\x1b]|[&;,](?=[\w.-]{1,40}[=:]|[A-Z][a-z]{1,12} \w{1,12}=)|\\?["'](?![^\s,;)}\]>])|\\n|$/g;
const DIRECTIVE =
  /^(?:requirepass|masterauth|bindpw|rootpw|auth_pass|[A-Z\d_]+_(?:PASSWORD|SECRET|TOKEN|KEY))$/;
const PREFIX_REACH = 300;

interface Setting {
  text: string;
  name: string;
  kind: SettingKind;
  nameStart: number;
  nameEnd: number;
}

interface Value {
  start: number;
  /** Where the search goes on: past what was looked at, so that no text is looked at again and again. */
  next: number;
  /** Empty when the value is no secret. */
  secret: string;
}

function linePrefix({ text, nameStart }: Setting): string {
  const before = text.slice(Math.max(0, nameStart - PREFIX_REACH), nameStart);
  return before.slice(Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r')) + 1);
}

/** Whether only indentation, a comment or diff mark, a line number or grep's `file:12:` precedes the name. */
function beginsLine(setting: Setting): boolean {
  const prefix = linePrefix(setting);
  let marksFrom = prefix.length;
  while (marksFrom > 0 && /[\s\d#;:+*/<>|$-]/.test(prefix.charAt(marksFrom - 1))) marksFrom--;
  if (marksFrom === 0) return prefix.length < PREFIX_REACH;
  return !/\s/.test(prefix.slice(0, marksFrom)) && /^\d*[:-](?:\d+[:-])?\D*$/.test(prefix.slice(marksFrom));
}

/** Takes off the punctuation of the text around a value. A bracket stays if the value opened it. */
function trimEnding(value: string): string {
  const closers = ` \t,;${/[([{]/.test(value) ? '' : ')]}'}`;
  let end = value.length;
  while (end > 0 && closers.includes(value.charAt(end - 1))) end--;
  return value.slice(0, end);
}

function quoted(text: string, start: number, quote: string): Value {
  let end = start;
  for (; end < text.length && !'\r\n\0'.includes(text.charAt(end)); end++) {
    if (text.startsWith(quote, end)) {
      // YAML and SQL double a quote to escape it.
      if (quote !== "'" || text[end + 1] !== "'") break;
      end++;
    } else if (text[end] === '\\' && /[^\r\n\0]/.test(text.charAt(end + 1))) end++;
  }
  return { start, next: end, secret: text.slice(start, end) };
}

function plain(start: number): Value {
  return { start, next: start, secret: '' };
}

function word(text: string, start: number): Value {
  const end = matchFrom(WORD_END, text, start)?.index ?? text.length;
  const value = trimEnding(text.slice(start, end));
  return { start, next: end, secret: isExpression(value) ? '' : value };
}

function restOfLine(text: string, start: number): Value {
  const rest = matchAt(REST_OF_LINE, text, start);
  const comment = rest.search(/(?:^|[ \t])(?:#|\/\/) |[ \t]#/);
  const value = trimEnding(comment < 0 ? rest : rest.slice(0, comment));
  if (isExpression(value) || /^[|>][+-]?$/.test(value)) return plain(start);
  return { start, next: start + value.length, secret: value };
}

/** `name: value` is also how programs word their messages. */
function afterColon(setting: Setting, start: number): Value {
  const { text, name, nameStart, nameEnd } = setting;
  const ahead = text.slice(start, start + 80);
  const isProse = /^[A-Za-z][a-z']*,? [a-z(]/.test(ahead);
  if (name === 'PASS' || text[nameStart - 1] === '/') return plain(start);
  if (start === nameEnd + 1)
    return /password$/i.test(name) && !/^\d+[:-]/.test(ahead) ? word(text, start) : plain(start);
  if (name === 'passwd' && /^[\w']+[ \t]+[\w'[]/.test(ahead)) return plain(start);
  if (beginsLine(setting)) return restOfLine(text, start);
  return isProse ? plain(start) : word(text, start);
}

function assigned(setting: Setting, sign: string): Value {
  const { text, nameStart, nameEnd } = setting;
  const start = nameEnd + sign.length;
  const before = text.charAt(nameStart - 1);
  const isInQuotes = /["']/.test(before) && !/["']/.test(sign);
  // "NAME=value" as docker inspect prints it, or a prompt in a script: "Password: ".
  if (isInQuotes && (sign === '=' || text[start] === before))
    return text[start] === before ? plain(start) : quoted(text, start, before);
  const quote = matchAt(QUOTE, text, start);
  if (quote) return quoted(text, start + quote.length, quote);
  const ahead = text.slice(start, start + 100);
  if (opensTemplate(ahead) || opensCall(ahead) || /^[{[](?:[\s"'{}\]]|\w+:|$)/.test(ahead))
    return plain(start);
  if (sign.trimEnd() === ':') return afterColon(setting, start);
  // In a shell, what follows `NAME=` and a space is the command.
  if (sign !== '=' && sign.startsWith('=') && /^[A-Z\d_]+$/.test(setting.name)) return plain(start);
  return sign !== '=' && !/["']/.test(sign) && beginsLine(setting)
    ? restOfLine(text, start)
    : word(text, start);
}

/** `--password x`, `requirepass x`, .netrc's `password x` and SQL's `PASSWORD 'x'`. */
function afterSpace(setting: Setting, start: number): Value | undefined {
  const { text, name } = setting;
  const quote = matchAt(QUOTE, text, start);
  const isOption = name.startsWith('--') && !/^--(?:no|ask|skip|with|show)-/.test(name);
  const isBare = /^(?:\w+_)?password$/i.test(name);
  if (!isOption && !isBare && !DIRECTIVE.test(name)) return undefined;
  if (quote)
    return /["']/.test(linePrefix(setting).slice(-40)) && !/PASSWORD/.test(name) && !isOption
      ? plain(start)
      : quoted(text, start + quote.length, quote);
  const isLeading = beginsLine(setting);
  if (isOption && !isLeading) return /[-<[|&;>]/.test(text.charAt(start)) ? plain(start) : word(text, start);
  const isNamed = /(?:\blogin \S{1,128}|\bENV) $/.test(linePrefix(setting));
  if (isNamed) return word(text, start);
  if (!isLeading || name === 'Password') return undefined;
  const value = matchAt(WORD, text, start);
  const isAlone = /^[ \t\\]*$/.test(matchAt(REST_OF_LINE, text, start + value.length));
  return isAlone ? { start, next: start + value.length, secret: trimEnding(value) } : plain(start);
}

function valueOf(setting: Setting): Value | undefined {
  const { text, nameStart, nameEnd } = setting;
  const sign = matchAt(ASSIGNMENT, text, nameEnd);
  if (sign) return assigned(setting, sign);
  const before = text.slice(Math.max(0, nameStart - 16), nameStart);
  const isDefined = /(?:define|env|set\w{0,8}|put) ?\( {0,4}["']$/i.test(before);
  const link =
    matchAt(VALUE_ATTRIBUTE, text, nameEnd) || (isDefined ? matchAt(NEXT_ARGUMENT, text, nameEnd) : '');
  if (link) return quoted(text, nameEnd + link.length + 1, text.charAt(nameEnd + link.length));
  const tagEnd = /<(?:\w+:)?$|(?:name|key)=["']$/.test(before) ? matchAt(TAG_END, text, nameEnd) : '';
  if (tagEnd) {
    const start = nameEnd + tagEnd.length;
    const content = matchAt(ELEMENT_TEXT, text, start);
    const next = start + content.length;
    // Without a closing tag it is a usage text's `<password>`.
    const secret = content.replace(/\]\]>$/, '');
    return { start, next, secret: text.startsWith('</', next) && secret.trim() ? secret : '' };
  }
  const spaces = matchAt(SPACES, text, nameEnd);
  return spaces ? afterSpace(setting, nameEnd + spaces.length) : undefined;
}

function isSecret({ name, kind }: Setting, value: string): boolean {
  if (isPlainValue(value) || (name === 'PWD' && value.startsWith('/'))) return false;
  const isVague = /^(?:token|auth|salt|credentials?)$/i.test(name);
  if (isVague) return value.length >= 8 && !/^[a-z]+ [a-z]+ /i.test(value);
  const mayCount = kind === 'token' || kind === 'key' || /^pass$/i.test(name);
  return !(mayCount && /^\d{1,5}$/.test(value));
}

/** Finds the values of settings whose names suggest a secret, in the usual syntaxes. */
export function findSettings(text: string, alphabet: Alphabet, findings: Findings): void {
  if (!TELLING_WORDS.some((telling) => alphabet.spellsInAnyCase(telling))) return;
  for (let found = matchFrom(NAME_END, text, 0); found;) {
    const nameEnd = found.index + found[0].length;
    let nameStart = found.index;
    while (found.index - nameStart < 64 && NAME_CHARACTER.test(text.charAt(nameStart - 1))) nameStart--;
    // A single dash is a diff's mark or a Java option, and no part of the name.
    if (text[nameStart] === '-' && text[nameStart + 1] !== '-') nameStart++;
    const name = text.slice(nameStart, nameEnd);
    const kind = kindOfName(name);
    const setting = kind && { text, name, kind, nameStart, nameEnd };
    const value = setting && valueOf(setting);
    if (setting && value) {
      findings.undecided(value.start);
      if (isSecret(setting, value.secret))
        findings.secret(value.start, value.start + value.secret.length, setting.kind);
    }
    found = matchFrom(NAME_END, text, value?.next ?? nameEnd);
  }
}
