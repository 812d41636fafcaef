import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal } from '../../../contract/refusal.ts';
import { isThisComputer, type OwnerPatterns, type Server } from '../../../contract/settings.ts';
import type { Card } from '../../../contract/views.ts';
import type { Facts } from '../../platform/hosts/host.ts';
import { holdsPlaceholder } from '../../platform/output/index.ts';
import { holdsSecrets, PatternWatch, type Judgement } from '../../platform/policy/index.ts';
import type { Planning, Services } from '../pipeline/tool.ts';

/** Enough to judge by. The facts are missing in a preview, which touches no server. */
export type Judging = Pick<Planning, 'policy' | 'server' | 'secrets' | 'stagingFolder'> & {
  facts?: Facts | undefined;
};

/** What steers Gatehouse or an assistant. On this computer, touching it always asks the owner. */
const OWN_CONFIGURATION = [
  '.claude',
  '.claude.json',
  '.mcp.json',
  '.codex',
  '.cursor',
  '.gemini',
  '.ssh',
  'keyrings',
  'Keychains',
];

export function patternsOf(
  server: Server,
  { stagingFolder }: Pick<Services, 'stagingFolder'>,
): OwnerPatterns {
  if (!isThisComputer(server)) return server.patterns;
  const { alwaysAsk, never, secretPaths } = server.patterns;
  const dataFolder = dirname(stagingFolder);
  return {
    alwaysAsk: [...alwaysAsk, 'secret-tool', 'security', 'kwallet-query'],
    never,
    secretPaths: [...secretPaths, dataFolder, realpathSync(dataFolder), ...OWN_CONFIGURATION],
  };
}

/** A call's `sudo` and `user` arguments. */
export interface RunAs {
  sudo?: boolean | undefined;
  user?: string | undefined;
}

/** All that a command is given besides its text. */
export interface RunContext extends RunAs {
  cwd?: string | undefined;
  stdin?: string | undefined;
  env?: Record<string, string> | undefined;
  /** Its files will be looked at before it runs. */
  lookAhead?: boolean;
}

const accountOf = ({ sudo, user }: RunAs) => user ?? (sudo ? 'root' : undefined);

function refuseForbidden(server: Server, pattern: string | undefined): void {
  if (pattern === undefined) return;
  throw new Refusal('denied', {
    owner: `Your rule never allows "${pattern}" on ${server.name}, so nothing ran.`,
    assistant: `The owner never allows "${pattern}" on ${server.name}. Nothing ran. Do not look for another way to do it; tell the owner what you need.`,
  });
}

/** Judges a command that a plan would run, and refuses one that the owner never allows. A text is the folder. */
export function judge(judging: Judging, command: string, given?: string | RunContext): Judgement {
  const { policy, server, facts } = judging;
  const context = typeof given === 'string' ? { cwd: given } : (given ?? {});
  const judgement = policy.judge(command, {
    cwd: context.cwd ?? facts?.home,
    account: accountOf(context),
    stdin: context.stdin,
    env: context.env,
    lookAhead: context.lookAhead ?? false,
    patterns: patternsOf(server, judging),
  });
  refuseForbidden(server, judgement.forbiddenBy);
  return judgement;
}

/** Tries the owner's patterns on the commands that would do what a call does. */
function patternWarnings({ server }: Pick<Judging, 'server'>, commands: string[], runAs: RunAs): string[] {
  const watch = new PatternWatch(server.patterns);
  for (const command of commands) watch.seeCommand(command, accountOf(runAs));
  refuseForbidden(server, watch.forbiddenBy);
  return watch.warnings;
}

/** A pattern such as `sudo *` holds for every call that goes through sudo, whatever its tool. */
export const sudoWarnings = (judging: Pick<Judging, 'server'>, runAs: RunAs): string[] =>
  patternWarnings(judging, accountOf(runAs) === undefined ? [] : [''], runAs);

interface Attributes extends RunAs {
  path: string;
  /** In octal. */
  mode?: string | undefined;
  owner?: string | undefined;
  folder?: boolean;
}

/** Setting a file's mode or owner counts as the `chmod` or `chown` that would do it. */
export function attributeWarnings(judging: Judging, attributes: Attributes): string[] {
  const { path, mode, owner, folder } = attributes;
  const digits = mode?.replace(/^0+(?=\d{3})/, '');
  const commands = (folder ? ['', '-R'] : ['']).flatMap((flag) => [
    ...(digits === undefined ? [] : [digits, `0${digits}`].map((one) => `chmod ${flag} ${one} ${path}`)),
    ...(owner === undefined ? [] : [`chown ${flag} ${owner} ${path}`]),
  ]);
  return patternWarnings(judging, commands, attributes);
}

/** Who a card says that it runs as: the call's account, and those that its commands switch to. */
export function runsAs(
  { server }: Pick<Judging, 'server'>,
  runAs: RunAs,
  switchedTo: string[] = [],
): Pick<Card, 'sudo' | 'otherUsers'> {
  const accounts = new Set([accountOf(runAs) ?? [], switchedTo].flat());
  const otherUsers = [...accounts].filter((name) => name !== 'root' && name !== server.user);
  return { sudo: accounts.has('root'), ...(otherUsers.length > 0 && { otherUsers }) };
}

/** A warning if the path, as asked for or where its links lead, holds secrets. */
export function secretPathWarnings(judging: Judging, paths: string[]): string[] {
  const { secretPaths } = patternsOf(judging.server, judging);
  const secret = [...new Set(paths)].filter((path) => holdsSecrets(path, secretPaths));
  const more = secret.length > 10 ? [`${secret.length - 10} more paths hold secrets.`] : [];
  return [...secret.slice(0, 10).map((path) => `${path} holds secrets.`), ...more];
}

export function refusePlaceholder(what: string, text: string | undefined): void {
  if (text === undefined || !holdsPlaceholder(text)) return;
  throw new Refusal('invalid_arguments', {
    owner:
      'It holds the text [masked:…] where a secret was hidden. That text would be written in place of the real secret.',
    assistant: `${what} holds a [masked:…] placeholder, which would be written in place of the real secret. Change the file with remote_edit, which restores placeholders, or use one of the owner's named secrets.`,
  });
}
