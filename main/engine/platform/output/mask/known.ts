import type { Alphabet } from '../alphabet.ts';
import type { Findings } from './findings.ts';
import { BLANK } from './placeholder.ts';

export interface KnownSecret {
  name: string;
  value: string;
}

/** One way in which a known secret can be spelled. */
export interface Form {
  text: string;
  kind: string;
}

/** Anything shorter is masked only as a whole word, or "a" would be masked in every other word. */
const SHORTEST_IN_WORD = 4;
const SHORTEST_BASE64_CORE = 6;
const ALPHANUMERIC = new RegExp(String.raw`[\p{L}\p{N}${BLANK}]`, 'u');
const XML: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** The characters that the secret alone decides, at each of the three places it can take in longer base64. */
function base64Cores(bytes: Buffer): string[] {
  return [0, 1, 2]
    .map((shift) =>
      Buffer.concat([Buffer.alloc(shift), bytes])
        .toString('base64')
        .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
    )
    .filter((core) => core.length >= SHORTEST_BASE64_CORE)
    .flatMap((core) => [core, core.replaceAll('+', '-').replaceAll('/', '_')]);
}

function encodings(value: string): string[] {
  const bytes = Buffer.from(value);
  const url = encodeURIComponent(value.toWellFormed());
  const strictUrl = url.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  const json = JSON.stringify(value).slice(1, -1);
  const asciiJson = json.replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return [
    bytes.toString('base64'),
    Buffer.from(`${value}\n`).toString('base64'),
    ...base64Cores(bytes),
    url,
    strictUrl,
    strictUrl.replaceAll('%20', '+'),
    strictUrl.replaceAll('%2F', '/'),
    strictUrl.replace(/%../g, (escape) => escape.toLowerCase()),
    json,
    asciiJson,
    asciiJson.replaceAll('/', '\\/'),
    value.replace(/[&<>"]/g, (mark) => XML[mark] ?? mark),
    value.replaceAll("'", "'\\''"),
  ].filter((form) => !/[\r\n]/.test(form));
}

/** Masking works line by line, so a value of several lines is sought as its lines. */
function linesOf(value: string): string[] {
  const lines = value.split(/[\r\n]+/).map((line) => line.trim());
  if (lines.filter(Boolean).length <= 1) return lines;
  return lines.filter((line) => ALPHANUMERIC.test(line) && !line.startsWith('-----'));
}

export function spell(known: readonly KnownSecret[]): Form[] {
  const kinds = new Map<string, string>();
  for (const { name, value } of known) {
    if (value.trim() === '') continue;
    const kind = name.replace(/[^\w-]+/g, '-').slice(0, 64) || 'secret';
    for (const text of [...linesOf(value), ...encodings(value)])
      if (text && !kinds.has(text)) kinds.set(text, kind);
  }
  return [...kinds].map(([text, kind]) => ({ text, kind }));
}

const spelled = new WeakMap<readonly KnownSecret[], { secrets: KnownSecret[]; forms: readonly Form[] }>();

/** Every call masks several texts, and a fleet has hundreds of secrets, so a list is spelled again only when it has changed. */
export function formsOf(known: readonly KnownSecret[]): readonly Form[] {
  const last = spelled.get(known);
  const isSame = ({ name, value }: KnownSecret, index: number) =>
    last?.secrets[index]?.value === value && last.secrets[index].name === name;
  if (last?.secrets.length === known.length && known.every(isSame)) return last.forms;
  const forms = spell(known);
  spelled.set(known, { secrets: known.map((secret) => ({ ...secret })), forms });
  return forms;
}

export function findKnown(
  text: string,
  alphabet: Alphabet,
  forms: readonly Form[],
  findings: Findings,
): void {
  for (const form of forms) {
    if (!alphabet.mayContain(form.text)) continue;
    const { length } = form.text;
    for (let at = text.indexOf(form.text); at >= 0;) {
      const inWord =
        length < SHORTEST_IN_WORD && ALPHANUMERIC.test(text.charAt(at - 1) + text.charAt(at + length));
      if (!inWord) findings.secret(at, at + length, form.kind);
      at = text.indexOf(form.text, at + (inWord ? 1 : length));
    }
  }
}

/** Marks an end of `text` that is the beginning of a known secret. */
export function findKnownBeginning(text: string, forms: Iterable<Form>, findings: Findings): void {
  for (const form of forms) {
    const first = form.text.charAt(0);
    let at = text.indexOf(first, Math.max(0, text.length - form.text.length));
    while (at >= 0 && !form.text.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
    if (at >= 0) findings.undecided(at);
  }
}
