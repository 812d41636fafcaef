/** Which values of a setting whose name suggests a secret are plainly no secret. */
import { kindOfName, set, type SettingKind } from './setting-words.ts';

const NO_SECRET = set(`
  yes no true false on off none null nil undefined empty unset required optional enabled disabled auto ask prompt
  string str text boolean bool number any files compat systemd changed updated unchanged expired incorrect invalid
  missing failed ok prohibit-password without-password include same-origin omit x hashed encrypted
  read write nullable latest n/a - not_set denied success skipped pending bearer
`);
const VARIABLE = /^\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*|\d)$/;
const TEMPLATE = /^(?:\$[{(]|\{\{|\{%|<%|<\?|%\(|%env\(|#\{|`|!(?:vault|secret|env|Ref)\b)/;
const STAND_IN =
  /^(?:\*+|x{3,}|\.{3}|…|%s|%\w+%|\{\w*\}|\?|:[a-z_]+|<[A-Za-z_ -]+>|[[(](?:redacted|hidden|filtered|none|null)[\])])$/i;
const PATH =
  /^(?:(?:~|\.{1,2})\/|\/(?:etc|home|root|run|var|usr|opt|srv|tmp|mnt|dev|app|data|certs|config)\/)[\w./@-]*$/;
/** A table of Postfix, or a file by its address. */
const LOOKUP = /^(?:proxy:)?[a-z]{2,12}:(?:\/\/)?\/[\w./@-]+$/;
const VERSION =
  /^(?:(?:[~^]|[<>]=?|=) ?v?\d+(?:\.[\dx*]+){0,3}|v?\d+\.\d+\.[\dx*]+|\d+\.[x*]|dev-m\w+|(?:workspace|npm|github):\S+)(?:[-+@][a-z]+[\w.]*)?(?:[ ,|]+[~^<>=!]*[\d.x*]+)*$/;
const VALIDATION =
  /^(?:required\w*|nullable|sometimes|string|confirmed|bail|current_password|(?:min|max):\d+)[|:]|^(?:(?:min|max):\d+|same:\w+)$/;
/** Also the padding of base64 that happens to end in `pw`. */
const OPERATOR = /^(?:[^\p{L}\p{N}]{1,4}|[=-]+)$/u;
const WORDS_ONLY = /^[\p{L}(][\p{L}\d ,.:;'()!?-]*$/u;
const MESSAGE_WORD =
  /\b(?:must|required|invalid|incorrect|expired|enter|confirm|forgot|reset|failed|failure|denied|cannot|missing|wrong|match|your|please|error|sorry|unchanged|too short|no such|not (?:set|found|valid|provided|configured))\b/i;
/** A PHP class, a column's type, a closing tag or a key's size. */
const SYNTAX =
  /^(?:(?:\\{0,2}[A-Z][A-Za-z]+\\{1,2}){2,}\w+(?:::class)?$|(?:var)?char\(\d+\)$|<\/\w+>|\(\d{3,4}(?: bit|$))/;
/** After a name as vague as `auth`: a way to log in, an error's name, a call or an element of a list. */
const VAGUE_TERM =
  /^(?:anonymous|internal|external|password|publickey|keycloak|scram-sha-\d+|[A-Za-z]+(?:Error|Exception)|[a-z_]+_(?:denied|failed|expired|required))$|^[a-z_-]+(?:\([a-z]|\[\w+\]$)/;
/** Two or three short words, as in `next_one` and `basic_auth_v2`. A generated token has no such form. */
const SHORT_IDENTIFIER =
  /^(?!.*(?:secret|pass|token|key))(?=.{0,16}$)[a-z]{2,8}(?:_[a-z]{2,8}){1,2}(?:_v\d)?$/;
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
  if (NO_SECRET.has(value.toLowerCase()) || isReference(value) || isMessage(value)) return true;
  return [OPERATOR, PATH, KEY_FILE, LOOKUP, VERSION, VALIDATION, SYNTAX].some((pattern) =>
    pattern.test(value),
  );
}

/** A label or a sentence about a password, as in a translation or an error. */
export function isMessage(value: string): boolean {
  if (/^(?:Passwor[dt]|Passphrase|Token|Secret|API [Kk]ey):?$/.test(value)) return true;
  const hasOnlyWords = value.includes(' ') && WORDS_ONLY.test(value) && !/\p{L}\d|\d\p{L}/u.test(value);
  return hasOnlyWords && MESSAGE_WORD.test(value);
}

export function isSecretValue({ name, kind }: { name: string; kind: SettingKind }, value: string): boolean {
  if (value === '' || isPlainValue(value) || (name === 'PWD' && value.startsWith('/'))) return false;
  const isVague = /^(?:token|auth|salt|credentials?)$/i.test(name);
  if (isVague)
    return (
      value.length >= 8 &&
      ![/^[a-z]+ [a-z]+ /i, VAGUE_TERM, SHORT_IDENTIFIER].some((form) => form.test(value))
    );
  const mayCount =
    kind === 'token' || kind === 'key' || /(?:^|(?:tests?|total|num|checks?)_?)pass$/i.test(name);
  return !(mayCount && /^\d{1,5}(?:[.,]\d+|\/\d+)?%?(?: \(.*)?$/.test(value));
}

/** Whether a value looks generated. It is all that tells for a name such as `key`. */
export function looksRandom(value: string, mayBeHex: boolean): boolean {
  if (mayBeHex && /^(?:[\da-f]{16}){2,}$/.test(value)) return true;
  if (!/^(?:base64:)?[\w+/=-]{20,}$/.test(value) || value.startsWith('AAAA')) return false;
  const turns = value.match(/[a-z][A-Z\d]|\d[A-Za-z]/g)?.length ?? 0;
  return /[a-z]/.test(value) && /[A-Z]/.test(value) && /\d/.test(value) && turns * 5 >= value.length;
}

const CALLEE = String.raw`^(?:await |new )?[$A-Za-z_][\w$.:>-]{0,80}`;
const CALL_OPENING = new RegExp(String.raw`${CALLEE}[([]["':$]`);
const CALL = new RegExp(String.raw`${CALLEE}\((?:(?!\d+\)$)[\w., ]{0,80}\))?$`);
/** A method, such as `jwt.sign(` or `Str::random(`, or a type such as `Optional[str]`. */
const METHOD_OPENING =
  /^(?:await |new )|^\$?[A-Za-z_]{1,40}(?:(?:\.|::|->)[A-Za-z_]{2,40}\d{0,3}){1,6}[([]|^(?:Optional|Mapped|Annotated)\[/;

/** Whether the text opens source code that fetches a secret, as `getenv("X")` and `env['X']` do. */
export function opensCall(text: string): boolean {
  return CALL_OPENING.test(text);
}

export const opensMethod = (text: string) => METHOD_OPENING.test(text);

/** Source code rather than a secret: `readToken()`, `process.env.DB_PASSWORD`. */
export function isExpression(value: string): boolean {
  if (CALL.test(value)) return true;
  return /^\$?[a-z_]{1,40}(?:(?:\.|->)[A-Za-z_]{1,60}){1,6}$/.test(value) && kindOfName(value) !== undefined;
}
