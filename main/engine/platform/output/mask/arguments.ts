/** Passwords that are known by their place among the arguments of a program or of a function. */
import { isMessage } from './plain-values.ts';
import type { Shape } from './shape.ts';

/** Between two arguments: a space in a shell, or quotes and a comma in a list. */
const GAP = String.raw`(?:\\?["'], ?| )(?:\\?["'])?`;
/** A program's other arguments, which end where a JSON key or `stop` does. */
const others = (stop = '(?!)') => String.raw`(?:(?=[ "'\\])(?:(?!":|${stop})[^\r\n|;&]){0,200}?)?`;
const OPEN = String.raw`(?:\\?["'])?`;
const WORD = String.raw`[^\s"'\\-][^\s"'\\]{0,127}`;
const ARGUMENT = /(?<=')[^'\r\n]+|(?<=\\")[^"\r\n]+(?=\\")|(?<=")(?:\\.|[^"\r\n\\])+|(?:(?!\\n)[^\s\0'"`])+/y;
/** `find /var/lib/mysql -print` and `docker run --name mysql -p3306:3306` only name the program. */
const OTHER_OPTION = /^(?:rint[0f]?|erm|ath|rune|[\d.:]+:\d+)$/;
const NO_OPTION = new RegExp(`(?!-)(?:${ARGUMENT.source})`, 'y');

/** Programs by how their names begin, and what comes right before the password. A space stands for a gap. */
const OPTIONS: [programs: string, lead: string][] = [
  ['mysql mariadb', `-p${OPEN}`],
  ['mysqladmin', 'password '],
  ['sshpass', `-p(?: |${OPEN})`],
  ['redis-cli valkey-cli', '(?:-a|AUTH|auth) '],
  ['mongo ncftp useradd usermod', '-p '],
  ['sentinel', `auth-pass ${WORD} `],
  ['docker podman', `login${others()} -p `],
  ['curl', String.raw`(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user(?:=| ))${OPEN}[^\s:"']{0,128}:`],
  ['lftp', String.raw`(?:-u|--user)(?: |=)?${OPEN}[^\s,"']{1,128},${OPEN}`],
  [
    'smb rpcclient samba-tool winexe',
    String.raw`(?:-U|--user(?:name)?)(?: |=)?${OPEN}[^\s%"']{1,128}%${OPEN}`,
  ],
  ['ldap', '-[xLZ]{0,4}w '],
  ['sqlcmd ipmitool mosquitto_ unzip zip', '-[rq]{0,2}P '],
  ['7z unrar', `-p${OPEN}`],
  ['openssl', '-k '],
  ['htpasswd', `-(?=[a-zA-Z]{0,4}b)(?:(?=[a-zA-Z]{0,4}n)[a-zA-Z]+|[a-mo-zA-Z]+ ${WORD}) ${WORD} `],
  ['rabbitmqctl', `(?:add_user|change_password) ${WORD} `],
  ['sqlplus', String.raw`\w{1,64}/`],
  ['nmcli', '(?:password|wifi-sec.psk) '],
];

/** Functions, and how many arguments come before the password. */
const POSITIONS: [callees: string, before: number][] = [
  ['auth setPassword set_password password_hash PASSWORD', 0],
  ['login HTTPBasicAuth HTTPDigestAuth NetworkCredential PasswordAuthentication oci_connect wpdb', 1],
  ['PDO mysqli mysqli_connect mysql_connect mysql_pconnect odbc_connect ftp_login ldap_bind imap_open', 2],
  [
    'ssh2_auth_password getConnection Sequelize DBI->connect pymysql.connect MySQLdb.connect PlainAuth FTP',
    2,
  ],
  // As PHP's stack traces show them.
  ['PDO->__construct mysqli->__construct real_connect', 2],
  ['mysqli_real_connect', 3],
];

const namesIn = (table: [string, unknown][]) => table.flatMap(([names]) => names.split(' '));
export const PROGRAMS = namesIn(OPTIONS);
export const CALLEES = namesIn(POSITIONS);

function argument(cues: string[], lead: RegExp, value = ARGUMENT): Shape {
  return { kind: 'password', cues, lead, value, spaced: true };
}

function option([programs, lead]: [string, string]): Shape {
  const names = programs.split(' ');
  const rest = ` ${lead}`.replace(/ \??(?![^[]*\])/g, (gap) => (gap === ' ' ? `(?:${GAP})` : `(?:${GAP})?`));
  const program = String.raw`\b(?:${names.join('|')})[a-z-]{0,12}`;
  // The search starts again where the name recurs, so stopping there keeps a list of such names quick.
  const pattern = new RegExp(program + others(String.raw`${program}[ "'\\]`) + rest, 'g');
  // After `mysql -p` and a space comes the database, and in a list the closing quote.
  const value = lead.endsWith(' ')
    ? NO_OPTION
    : new RegExp(`(?!(?<=["']), ?["']|[\\]]|\\)(?![^\\s"';,]))(?:${ARGUMENT.source})`, 'y');
  return { ...argument(names, pattern, value), accepts: (_, found) => !OTHER_OPTION.test(found) };
}

function positional([callees, before]: [string, number]): Shape {
  const names = callees.split(' ');
  const other = String.raw`(?:'[^'\r\n]{0,200}'|"[^"\r\n]{0,200}"|\([^()\r\n]{0,100}\)|[^,'"()\\\r\n]){1,100}, {0,8}`;
  const lead = new RegExp(String.raw`\b(?:${names.join('|')})\( {0,8}(?:${other}){${before}}["']`, 'g');
  const cues = names.map((name) => `${name}(`);
  // Laravel's `auth('api')` names a guard, and `login('/a', '/b')` a route.
  const accepts = (found: string, value: string) =>
    !isMessage(value) &&
    !/^\/[a-z/-]*$/.test(value) &&
    !(found.startsWith('auth') && /^[a-z_-]+$/.test(value));
  return { ...argument(cues, lead), accepts };
}

export const ARGUMENT_SHAPES: Shape[] = [
  ...OPTIONS.map(option),
  ...POSITIONS.map(positional),
  // A list without its program, as `docker inspect` shows one. Options such as -print0 and -p80:80 stay.
  argument(
    ['"-p', "'-p"],
    /(?:^|[[,])[ \t]{0,64}["']-p(?![a-z_:-]*\d?["']|[\d.:]+(?:\/\w+)?["']|kcs\d|[=:/. ])/gm,
  ),
  argument(['auth=('], /\bauth=\((?:'[^'\r\n]{0,128}'|"[^"\r\n]{0,128}"|\w{1,64}), ?["']/g),
  argument([' pass:'], /-pass(?:in|out|word)? pass:["']?/g),
  argument(
    ['echo '],
    /\becho ["']?[\w.-]{1,32}:/g,
    /[^\r\n"'|]{1,128}?(?=["']? ?\| ?(?:sudo |doas )?chpasswd)/y,
  ),
  argument(
    ['echo '],
    /\becho (?:-n )?["']?/g,
    /[^\r\n"'|]{1,128}?(?=["']? ?\| ?(?:sudo -k?S|su(?![\w.-])|(?:sudo |doas )?passwd --stdin|[^\r\n|]{1,200} --password-stdin))/y,
  ),
  argument(['IDENTIFIED', 'identified'], /\bidentified (?:with \w{1,40} )?by \\?["']/gi),
  argument(['SET PASSWORD'], /SET PASSWORD FOR \S{1,128} = '/g),
  // Redis's access lists, in which a user may have several passwords.
  argument(
    [' >', '">', "'>"],
    /[ "']>(?<=(?:\buser["', ]{1,4}\S{1,64} (?:\S{1,64} ){0,8}["']?(?:on|off)\b|setuser)[^\r\n|;]{0,200}>|^(?:\d+[:-])?user \S{1,64} >)(?![/&>=])/gim,
  ),
];
