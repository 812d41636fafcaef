import { ARGUMENT_SHAPES } from './arguments.ts';
import type { HasCue } from './cues.ts';
import { type Findings, matchAt, matchFrom } from './findings.ts';
import { isReference } from './plain-values.ts';
import type { Shape } from './shape.ts';

const UNQUOTED = /(?:(?!\\n)[^\s\0"])+/y;

function token(cues: string[], lead: RegExp, value: RegExp): Shape {
  return { kind: 'token', cues, lead, value };
}

function password(cues: string[], lead: RegExp, value: RegExp): Shape {
  return { kind: 'password', cues, lead, value };
}

/** A password may hold `@` and `/`, and a path may hold `@`, so it ends at the first `@` that a clear host follows. */
const URL_PASSWORD = new RegExp(
  String.raw`(?!\d{1,5}[/?,\\])(?:${[
    String.raw`(?:(?!://|',)[^\s\0"<>]){1,256}?(?=@(?:[\w-]+(?:\.[\w-]+)*(?:\.[a-z]{2,}|(?:\.\d+){3}|:\d+)|localhost|[\w-]+(?=\/[\w-]*\?))(?![\w.:!$%*+=~^-]*@))`,
    String.raw`(?:(?!://|'\W)[^\s\0"<>]){1,256}(?=@)`,
  ].join('|')})`,
  'y',
);

const SHAPES: Shape[] = [
  password(['://', ':\\/'], /:(?:\/\/|\\\/\\\/)(?!git@)[^\s/:"'<>[,]{0,128}:/g, URL_PASSWORD),
  token(['://'], /:\/\//g, /[\w-]{32,256}(?=@)/y),
  {
    kind: 'authorization',
    cues: ['uthorization', 'UTHORIZATION'],
    lead: /authorization\\?["']?\]? {0,8}(?:=>|[:= ]) {0,8}\\?["']?(?:basic|bearer|token|negotiate|ntlm|bot|api-?key) /gi,
    value: /[\w.~+/=:|-]{4,}/y,
  },
  {
    kind: 'authorization',
    cues: ['uthorization', 'UTHORIZATION', 'earer '],
    lead: /authorization["']? {0,8}[:=] {0,8}["']?|\bbearer /gi,
    value: /(?=[a-z_.-]{0,40}[A-Z\d])(?!AWS4-|[\w.]{1,80}\()[\w.~+/=|-]{16,}/y,
  },
  {
    kind: 'cookie',
    cues: ['ookie: '],
    lead: /\b[Cc]ookie: (?=[\w.-]{1,64}=)[\w.-]+=/g,
    value:
      /(?=[^\r\n"']{16})(?:[^\r\n"';]|;(?! ?(?:[Pp]ath|[Ee]xpires|[Mm]ax-[Aa]ge|[Dd]omain|Secure|Http|Same))){1,4096}/y,
    spaced: true,
  },
  {
    kind: 'password-hash',
    cues: ['$'],
    lead: /\$(?:[1567yPHS]|2[abxy]?|gy|apr1|sha1|scrypt|argon2(?:id?|d)|pbkdf2[\w-]{0,8})\$|(?:SCRAM-SHA-256|pbkdf2_sha\d{1,3})\$/g,
    value: /[\w./$=,+-]{20,}(?::[\w+/]{20,}=?:[\w+/]{20,}=?)?|4096:[\w+/=$:]{20,}/y,
  },
  {
    kind: 'password-hash',
    cues: ['{S', '{MD5}'],
    lead: /\{(?:S?SHA\d{0,3}|S?MD5)\}/g,
    value: /[\w+/=]{20,}/y,
  },
  { kind: 'password-hash', cues: ['*'], lead: /(?<![\w*])\*/g, value: /[0-9A-F]{40}\b/y },
  ...ARGUMENT_SHAPES,
  password(['temporary password'], /temporary password is generated for \S{1,80}: /g, /\S+/y),
  password(
    ['DSN', 'dsn', '_URL', '"mysql"'],
    /(?:DSN|dsn|_URL|"mysql)["=:, ]{1,5}[\w.-]{1,64}:(?!\/\/)/g,
    /[^\s"':]{1,128}(?=@(?:tcp|unix)\()/y,
  ),
  password(['%3A%2F%2F'], /%3A%2F%2F[\w.-]{0,64}%3A/g, /(?:[\w.~!*-]|%(?!2F|26)){1,256}?(?=%40)/y),
  password(['static:', 'stats auth '], /(?:password_maps ?= ?static:|stats auth )[^\s:]{1,128}:/g, UNQUOTED),
  password(['community'], /\br[ow]community6?[ \t]{1,8}(?!public\s|private\s)/g, UNQUOTED),
  password(['"P:'], /"[UI]:[^"\s]{1,128}" "P:/g, /[^"\r\n]+/y),
  password(
    ['password is'],
    /\b(?:[Yy]our|new|root|admin|generated) password is:? /g,
    /(?=[^\s"]{0,64}[\d!#%*@])(?:(?!\\n)[^\s\0"])+/y,
  ),
  token(['sig=', 'ignature='], /[?&](?:sig|(?:X-Amz-|X-Goog-)?[Ss]ignature)=/g, /[\w%+/=-]{16,}/y),
  // A line of Postfix's sasl_passwd. Its transport table looks alike, with a transport in the user's place.
  {
    ...password(
      [':'],
      /^[ \t]{0,8}(?:\d{1,9}\t|# )?(?=(\S{4,250}))\1(?=[ \t]{1,64}[\w.@+-]{1,128}:)(?<=\.[a-z\d]{1,24}\]?(?::(?:\d{2,5}|submissions?|smtps?))?)[ \t]+[\w.@+-]+:/gm,
      /(?![/[])(?:[a-z]{4}(?: [a-z]{4}){3}|\S+)(?=[ \t]*(?:[\r\n]|$))/y,
    ),
    accepts: (lead) =>
      !/\s(?:[sl]mtps?|relay|error|local|virtual|discard|uucp|retry|[\d.]+):$/.test(lead) &&
      /(?:smtp|mail|relay)[\w.-]*\.\w+\]?(?::\w+)?\s|\]:\w+\s|:(?:25|465|587|2525)\s|@\S+\s+\S+@/.test(lead),
    spaced: true,
  },
  // A line of ~/.pgpass.
  {
    kind: 'password',
    cues: [':543', ':*:'],
    lead: /[\w*]:(?:543\d|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:/g,
    value: UNQUOTED,
  },
  token(
    'ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ npm_ hf_ doo_v1_ dop_v1_ dor_v1_ shpat_ shpss_ shpca_'.split(' '),
    /\b(?:gh[pousr]_|github_pat_|npm_|hf_|do[opr]_v1_|shp(?:at|ss|ca)_)/g,
    /(?=\w{0,24}[A-Za-z\d]{20})\w{30,}/y,
  ),
  token(
    ['k_live_', 'k_test_', 'whsec_', 'dckr_pat_'],
    /\b(?:[sr]k_(?:live|test)_|whsec_|dckr_pat_)/g,
    /[\w-]{16,}/y,
  ),
  token(
    'glpat- glrt- gldt- glptt- xox xapp- GOCSPX- tskey- pypi-AgE'.split(' '),
    /\b(?:gl(?:pat|rt|dt|ptt)-|xox[abeprs]-|xapp-|GOCSPX-|tskey-|pypi-AgE)/g,
    /[\w-]{18,}/y,
  ),
  token(['sk-'], /(?<![\w-])sk-/g, /(?=[a-z-]{0,32}[A-Z\d])(?!ssh-|ecdsa-)[\w-]{20,}/y),
  token(['AKIA', 'ASIA'], /\bA[KS]IA/g, /[A-Z\d]{16}\b/y),
  token(['AIza'], /\bAIza/g, /[\w-]{35}/y),
  token(['SG.', 'hvs.', 'ya29.'], /\b(?:SG|hvs|ya29)\./g, /[\w.-]{40,}/y),
  token(['AGE-SECRET'], /AGE-SECRET-KEY-1/g, /[A-Z\d]{40,}/y),
  token([':AA'], /(?<!\d)\d{8,10}:AA/g, /[\w-]{33}/y),
  token(['hooks'], /hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\//g, /[\w/-]{20,}/y),
  token(['eyJ'], /(?<![\w-])eyJ/g, /[\w-]{8,4096}\.[\w-]{2,}\.[\w-]*/y),
];

export const SHAPE_CUES = SHAPES.flatMap(({ cues }) => cues);

function lastWordStart(text: string): number {
  let start = text.length;
  while (start > 0 && text.charCodeAt(start - 1) > 32) start--;
  return start;
}

export function findShapes(text: string, hasCue: HasCue, findings: Findings, unfinished: boolean): void {
  const openFrom = unfinished ? lastWordStart(text) : Infinity;
  for (const shape of SHAPES) {
    if (!shape.cues.some(hasCue)) continue;
    for (let lead = matchFrom(shape.lead, text, 0); lead;) {
      const start = lead.index + lead[0].length;
      const value = matchAt(shape.value, text, start);
      if (shape.spaced || start >= openFrom) findings.undecided(start);
      const isPlain = shape.kind === 'password' && isReference(value);
      if (value && !isPlain && shape.accepts?.(lead[0], value) !== false)
        findings.secret(start, start + value.length, shape.kind);
      lead = matchFrom(shape.lead, text, start + value.length);
    }
  }
}
