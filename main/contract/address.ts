export interface TypedAddress {
  address: string;
  user?: string;
  port?: number;
  keyFile?: string;
  /** The line does not go straight to the server, so the owner has to give the way. */
  route?: 'jump' | 'proxy';
  /** The jump host that is nearest to the server, as `user@host:port`. */
  jumpHost?: string;
}

/** The options of ssh that take a value, and `-P`, which is the port to PuTTY and scp. */
const WITH_VALUE = /^-[^BbcDEeFIiJLlmOoPpQRSWw-]*([BbcDEeFIiJLlmOoPpQRSWw])(.*)$/;
const LETTERS = new Map([
  ['p', 'port'],
  ['P', 'port'],
  ['l', 'user'],
  ['i', 'identityfile'],
  ['J', 'proxyjump'],
]);

function portOf(text = ''): number | undefined {
  return /^\d{1,5}$/.test(text) && Number(text) >= 1 && Number(text) <= 65535 ? Number(text) : undefined;
}

/** A backslash escapes only a space, so that Windows paths survive. */
function wordsOf(text: string): string[] {
  const words =
    text
      .replace(/[“”]/g, '"')
      .replace(/[‘’]/g, "'")
      .match(/(?:"[^"]*"|'[^']*'|\\ |\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'|\\( )/g, '$1$2$3'));
}

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function parseDestination(text: string): TypedAddress {
  const scheme = /^[a-z][a-z+]*:\/\//i.exec(text)?.[0] ?? '';
  // A password may hold any character, so all up to the last @ is the login, and only its user is kept.
  const at = text.lastIndexOf('@');
  const login = at < 0 ? '' : text.slice(scheme.length, at).replace(scheme ? /[:;].*/s : /:.*/s, '');
  const user = scheme ? unescaped(login) : login;
  const rest = text.slice(Math.max(at + 1, scheme.length));
  const place = scheme ? rest.replace(/[/?#].*/s, '') : rest;

  const [, bracketed, plain, after = ''] = /^(?:\[([^\]]+)\]|([^:]+))(?::([^:]*))?$/.exec(place) ?? [];
  const port = portOf(after);
  // After the colon, scp has a path. Anything else that is no port stays, for the form to refuse.
  const understood = port !== undefined || /^([/~]\S*)?$/.test(after);
  return { address: (understood ? (bracketed ?? plain) : undefined) ?? place, user: user || undefined, port };
}

function parseCommand(words: string[]): TypedAddress {
  // As in ssh, the first value wins.
  const given = new Map<string, string | undefined>();
  const give = (name: string, value: string | undefined) => given.set(name, given.get(name) ?? value);
  let address: string | undefined;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word.startsWith('-')) {
      // PuTTY's -pw carries a password.
      if (word === '-pw') words.shift();
      const [, letter, joined] = (word === '-pw' ? null : WITH_VALUE.exec(word)) ?? [];
      if (!letter) continue;
      const value = joined || (words.shift() ?? '');
      const [, name = '', setting] = /^(\w+)[\s=]+(.*)$/.exec(value) ?? [];
      if (letter === 'o') give(name.toLowerCase(), setting);
      else give(LETTERS.get(letter) ?? letter, value);
    } else if (address === undefined) {
      const destination = parseDestination(word);
      address = destination.address;
      give('user', destination.user);
      give('port', destination.port?.toString());
    } else {
      // The rest is a command for the server.
      break;
    }
  }
  const host = given.get('hostname') ?? address ?? '';
  const port = portOf(given.get('port'));
  const wayOf = (option: string) => (given.get(option) === 'none' ? undefined : given.get(option));
  const hop = wayOf('proxyjump')?.split(',').at(-1);
  const jump = hop ? parseDestination(hop) : undefined;
  return {
    // Dropping a port that is mistyped would quietly connect to port 22.
    address: given.get('port') && !port ? `${host}:${given.get('port') ?? ''}` : host,
    user: given.get('user'),
    port,
    keyFile: given.get('identityfile'),
    route: jump ? 'jump' : wayOf('proxycommand') ? 'proxy' : undefined,
    jumpHost: jump && formatDestination(jump),
  };
}

function formatDestination({ address, user, port }: TypedAddress): string {
  const host = port && address.includes(':') ? `[${address}]` : address;
  return `${user ? `${user}@` : ''}${host}${port ? `:${port}` : ''}`;
}

/** Before the program's name there may be its folder, or a prompt with no space after it. */
const isProgram = (word: string) => /(^|[/\\>$#%])(ssh|ssh-copy-id|sftp|putty|plink)(\.exe)?$/i.test(word);

/** A prompt may end in a folder named ssh, and a sign or the real program then follows. */
const mayBeArgument = (word = '') => /[\p{L}\p{N}:-]/u.test(word) && !isProgram(word);

const isOptionOrValue = (word: string, before = '') => word.startsWith('-') || before.startsWith('-');

/** The fields in what an owner typed or pasted as an address. It never throws, and never keeps a password. */
export function parseAddress(typed: string): TypedAddress {
  const text = typed
    .replace(/\p{Cf}/gu, '')
    // Web pages and word processors turn an option's hyphen into a dash.
    .replace(/(?<=^|\s)[\p{Pd}−]+(?=[a-z46])/giu, '-')
    // The password goes first, because spaces or quotes in it would pass for other words.
    .replace(/(:\/\/[^\s:/[]*):.*@/s, '$1@')
    .trim()
    // A line from a chat or a README may come with Markdown's backticks.
    .replace(/^`+(.*?)`+$/s, '$1');
  const words = wordsOf(text.replace(/[\\`]\r?\n/g, ' '));
  const program = words.findIndex((word, at) => isProgram(word) && mayBeArgument(words[at + 1]));
  // Without the program, only a destination with options is taken for a command.
  const hasOptions =
    words.length > 1 && words.every((word, at) => at === 0 || isOptionOrValue(word, words[at - 1]));
  const command = program >= 0 || hasOptions || /^-[pPli]/.test(text);
  const { address, user, port, keyFile, route, jumpHost } = command
    ? parseCommand(words.slice(program + 1))
    : parseDestination(words.length === 1 ? words.join('') : text);
  return {
    address,
    ...(user && { user }),
    ...(port && { port }),
    ...(keyFile && { keyFile }),
    ...(route && { route }),
    ...(jumpHost && { jumpHost }),
  };
}
