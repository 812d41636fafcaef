// One machine of a route, with its paths expanded and its values checked.
import { isIP } from 'node:net';
import { hostname, userInfo } from 'node:os';
import { resolve } from 'node:path';
import { isUsed, unusedSentence } from './keywords.ts';
import { type Config, Settings, type Target } from './settings.ts';

export interface ConfigHop {
  alias: string;
  address: string;
  port: number;
  user: string;
  /** Expanded and in order. Only those that the config names, never ssh's defaults. */
  identityFiles: string[];
  identitiesOnly: boolean;
  /** An expanded path, or `none`, `SSH_AUTH_SOCK` or a text with a variable. `findAgent` takes each. */
  identityAgent: string | undefined;
  certificateFiles: string[];
  /** Its % tokens are not expanded. */
  proxyCommand: string | undefined;
}

export interface ResolvedHop {
  hop: ConfigHop;
  named: boolean;
  /** The hop's own ProxyJump, with its tokens expanded. */
  proxyJump: string | undefined;
  unused: string[];
  problem: string | undefined;
}

/** Replaces the tokens that have a value, and says whether that was all of them. */
function expand(text: string, tokens: Record<string, string>) {
  const token = /%.?|\$\{\w*\}/g;
  return {
    text: text.replace(token, (name) => tokens[name] ?? name),
    complete: (text.match(token) ?? []).every((name) => name in tokens),
  };
}

function problemOf(settings: Settings, port: string): string | undefined {
  const broken = [...settings.lines].find(
    ({ keyword, words, rest }) =>
      isUsed(keyword) && (keyword === 'proxycommand' ? !rest : words.length !== 1 || !words[0]),
  );
  if (broken) return `The setting on ${broken.location} needs exactly one value, in quotes if it has spaces.`;
  if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65535) {
    return `The port "${port}" is not a number from 1 to 65535.`;
  }
  // An address may end up in a ProxyCommand, where it must not read as an option or as shell syntax.
  if (!isIP(settings.address) && !/^[\p{L}\p{N}_][\p{L}\p{N}_.+/:@=,-]*$/u.test(settings.address)) {
    return `"${settings.address}" is not a host name or an IP address.`;
  }
  return undefined;
}

export function resolveHop(config: Config, target: Target): ResolvedHop {
  const { me } = config;
  const { alias } = target;
  const settings = new Settings(config, target);
  const { address, proxy } = settings;
  const port = target.port ?? settings.value('port') ?? '22';
  const local = hostname();
  const forUser = {
    '%%': '%',
    '%d': me.home,
    '%h': address,
    '%i': String(userInfo().uid),
    '%k': settings.value('hostkeyalias') ?? alias,
    '%L': local.replace(/\..*/, ''),
    '%l': local,
    '%n': alias,
    '%p': port,
    '%u': me.user,
    '${HOME}': me.home,
    '${USER}': me.user,
  };
  // As from OpenSSH 10, which fills in the User line but not a name that stands beside the host.
  const { text: user, complete } =
    target.user === undefined ? expand(settings.user, forUser) : { text: target.user, complete: true };
  const tokens = { ...forUser, '%r': user };
  const unused = [...settings.lines].flatMap((line) => unusedSentence(line) ?? []);
  for (const { location } of settings.undecided) {
    unused.push(
      `The Match block on ${location} is not used: it depends on a command or another condition that Gatehouse does not check.`,
    );
  }

  const ownHome = (tilde: string) => (tilde === '~' || tilde === `~${me.user}` ? '%d' : tilde);
  const expandPath = (path: string) => expand(path.replace(/^~[^\\/]*/, ownHome), tokens);
  function files(keyword: string): string[] {
    const paths = settings.values(keyword).flatMap((path) => {
      if (path.toLowerCase() === 'none') return [];
      const { text, complete: filled } = expandPath(path);
      // ssh starts a relative path in the terminal's folder, and a terminal opens in the home folder.
      if (filled && !text.startsWith('~')) return resolve(me.home, text);
      unused.push(`The file ${path} is not used: Gatehouse cannot fill in part of its name.`);
      return [];
    });
    return [...new Set(paths)];
  }

  const agent = settings.value('identityagent');
  const route = proxy?.words[0]?.toLowerCase() === 'none' ? undefined : proxy;
  const hop = {
    alias,
    address,
    port: /^\d+$/.test(port) ? Number(port) : 22,
    user,
    identityFiles: files('identityfile'),
    identitiesOnly: /^(yes|true)$/i.test(settings.value('identitiesonly') ?? ''),
    identityAgent: agent && expandPath(agent).text,
    certificateFiles: files('certificatefile'),
    proxyCommand: route?.keyword === 'proxycommand' ? route.rest : undefined,
  };
  const proxyJump = route?.keyword === 'proxyjump' ? expand(route.words[0] ?? '', tokens).text : undefined;
  const unfilled = complete
    ? undefined
    : `Gatehouse cannot fill in part of the user name "${settings.user}". Use "Add server" and type the name.`;
  return { hop, named: settings.named, proxyJump, unused, problem: problemOf(settings, port) ?? unfilled };
}
