import { unescape as unescapeUrl } from 'node:querystring';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { readBlocks } from './files.ts';
import { type ConfigHop, type ResolvedHop, resolveHop } from './hop.ts';
import { asksForFinalPass } from './match.ts';
import type { Config, Target } from './settings.ts';

export type { ConfigHop };

export interface ConfigHost extends ConfigHop {
  /** The whole chain as OpenSSH would take it, first hop first. Only the first can have a `proxyCommand`. */
  jumps: ConfigHop[];
  /** Sentences about settings that matter but that Gatehouse does not use. */
  unused: string[];
  /** Why the host cannot be imported. */
  problem: string | undefined;
}

const MAX_HOSTS = 5000;
const MAX_JUMPS = 10;
const MAX_NOTES = 50;

class RouteProblem extends Error {}

function parseJump(text: string): Target {
  const [, user, bracketed, plain, port] =
    /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[([^\]]+)\]|([^:@/[\]]+))(?::([^:/]+))?\/?$/.exec(text) ?? [];
  const alias = bracketed ?? plain;
  if (!alias) throw new RouteProblem('Its ProxyJump is not a list of hosts written as [user@]host[:port].');
  if (!text.startsWith('ssh://')) return { alias, user, port };
  return { alias, user: user && unescapeUrl(user.replace(/[:;].*/, '')), port };
}

/** `passed` holds the names whose own ProxyJump led here. */
function jumpsBefore(config: Config, { hop, proxyJump }: ResolvedHop, passed: string[]): ResolvedHop[] {
  if (!proxyJump) return [];
  const names = [...passed, hop.alias];
  if (passed.includes(hop.alias)) {
    throw new RouteProblem(
      `Its jump hosts go round in a circle: ${names.join(' → ')}. Give the first machine on the way "ProxyJump none".`,
    );
  }
  const targets = proxyJump.split(',');
  const tooMany = () => new RouteProblem(`It is reached through more than ${MAX_JUMPS} jump hosts.`);
  if (passed.length + targets.length > MAX_JUMPS) throw tooMany();
  const jumps = targets.flatMap((text, index) => {
    const jump = resolveHop(config, parseJump(text));
    // Only the first of a list goes by its own route. Each later one is reached through the one before it.
    if (index === 0) return [...jumpsBefore(config, jump, names), jump];
    return { ...jump, hop: { ...jump.hop, proxyCommand: undefined } };
  });
  if (jumps.length > MAX_JUMPS) throw tooMany();
  return jumps;
}

function withRoute(config: Config, last: ResolvedHop): ConfigHost {
  const host: ConfigHost = { ...last.hop, jumps: [], unused: [...last.unused], problem: last.problem };
  try {
    for (const { hop, unused, problem } of jumpsBefore(config, last, [])) {
      const about = (sentence: string) => `Jump host ${hop.alias}: ${sentence}`;
      host.jumps.push(hop);
      host.unused.push(...unused.filter((sentence) => !last.unused.includes(sentence)).map(about));
      if (problem) host.problem ??= about(problem);
    }
  } catch (error) {
    if (!(error instanceof RouteProblem)) throw error;
    host.problem ??= error.message;
  }
  return host;
}

/** Every host that the file names, resolved as `ssh -F file` would. Nothing in the file is ever run. */
export async function readSshConfig(
  file: string,
  me: { home: string; user: string },
): Promise<{ hosts: ConfigHost[]; notes: string[] }> {
  const { blocks, openings, notes } = await readBlocks(file, me.home);
  const finalPass = openings.some(({ keyword, words }) => keyword === 'match' && asksForFinalPass(words));
  const config = { blocks, finalPass, me };
  const patterns = openings.flatMap(({ keyword, words }) => (keyword === 'host' ? words : []));
  const aliases = new Set(patterns.filter((pattern) => !/^!|^$|[*?]/.test(pattern)));
  if (aliases.size > MAX_HOSTS) {
    throw new Error(
      `The SSH config ${file} names ${aliases.size} hosts, and Gatehouse reads up to ${MAX_HOSTS}.`,
    );
  }

  const hosts: ConfigHost[] = [];
  for (const alias of aliases) {
    const last = resolveHop(config, { alias });
    if (last.named) hosts.push(withRoute(config, last));
    else
      notes.push(`${alias} is not listed: ssh never applies its Host line. Is its Include inside a block?`);
    await yieldToOthers();
  }
  if (notes.length > MAX_NOTES) {
    notes.splice(MAX_NOTES, Infinity, `There are ${notes.length - MAX_NOTES} more notes.`);
  }
  return { hosts, notes };
}
