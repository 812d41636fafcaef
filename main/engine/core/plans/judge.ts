/** Applies the policy and the owner's patterns for one server. */
import { realpathSync } from 'node:fs';
import { hazard, type Hazard } from '../../../contract/hazards.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { isThisComputer, type Server } from '../../../contract/settings.ts';
import { absolutePath, isLocalWindows, type Facts } from '../../platform/hosts/host.ts';
import { holdsPlaceholder } from '../../platform/output/index.ts';
import {
  findServiceSteps,
  holdsSecrets,
  PatternWatch,
  type Judgement,
  type OwnerPatterns,
  type Policy,
} from '../../platform/policy/index.ts';
import { isSecretColumn } from '../../platform/sql/index.ts';
import { ofCheck, ofCommand, type StepContext } from './service-steps.ts';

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

/** The policy reads POSIX shell. It would miss what cmd or PowerShell does, even to Gatehouse's own data. */
const UNREAD_ON_WINDOWS = hazard(
  'unchecked',
  'windows',
  'Gatehouse cannot check commands on Windows, so read this one yourself.',
);

/** A call's `sudo` and `user` arguments. */
export interface RunAs {
  sudo?: boolean | undefined;
  user?: string | undefined;
}

/** All that a command is given besides its text. */
interface RunContext extends RunAs {
  cwd?: string | undefined;
  stdin?: string | undefined;
  env?: Record<string, string> | undefined;
  /** Its files will be looked at before it runs. */
  lookAhead?: boolean;
}

const accountFor = ({ sudo, user }: RunAs) => user ?? (sudo ? 'root' : undefined);

function refuseForbidden(server: Server, pattern: string | undefined): void {
  if (pattern === undefined) return;
  throw new Refusal('denied', {
    owner: `Your rule never allows "${pattern}" on ${server.name}, so nothing ran.`,
    assistant: `The owner never allows "${pattern}" on ${server.name}. Nothing ran. Do not look for another way to do it; tell the owner what you need.`,
  });
}

interface Attributes extends RunAs {
  path: string;
  /** In octal. */
  mode?: string | undefined;
  owner?: string | undefined;
  folder?: boolean;
}

/** The account that a call acts as through sudo, if it does. */
export const accountsOf = (runAs: RunAs): string[] => [accountFor(runAs) ?? []].flat();

/** Judging a call refuses what the owner never allows. */
export class Judge {
  readonly server: Server;
  /** Missing in a preview, which touches no server. */
  readonly facts: Facts | undefined;
  readonly #policy: Policy;
  readonly #dataFolder: string;

  constructor(policy: Policy, dataFolder: string, server: Server, facts?: Facts) {
    this.#policy = policy;
    this.#dataFolder = dataFolder;
    this.server = server;
    this.facts = facts;
  }

  get patterns(): OwnerPatterns {
    if (!isThisComputer(this.server)) return this.server.patterns;
    const { alwaysAsk, never, secretPaths } = this.server.patterns;
    return {
      alwaysAsk: [...alwaysAsk, 'secret-tool', 'security', 'kwallet-query'],
      never,
      secretPaths: [...secretPaths, this.#dataFolder, realpathSync(this.#dataFolder), ...OWN_CONFIGURATION],
    };
  }

  /** As given, where the server's home folder is not known. */
  absolutePath(path: string): string {
    return this.facts ? absolutePath(path, this.facts) : path;
  }

  command(command: string, context: RunContext = {}): Judgement {
    const { cwd = this.facts?.home, stdin, env, lookAhead = false } = context;
    const account = accountFor(context);
    const judgement = this.#policy.judge(command, {
      cwd,
      account,
      stdin,
      env,
      lookAhead,
      patterns: this.patterns,
    });
    refuseForbidden(this.server, judgement.forbiddenBy);
    if (!this.facts || !isLocalWindows(this.facts)) return judgement;
    return { ...judgement, hazards: [...judgement.hazards, UNREAD_ON_WINDOWS] };
  }

  /** For a command that Gatehouse will adapt and look ahead for. `values` are what its lookups have printed. */
  inspection(command: string, context: RunContext, values = new Map<string, string>()): Judgement {
    const { cwd = this.facts?.home } = context;
    const account = accountFor(context);
    const setting = { ...this.#setting(account), values };
    const judgement = this.#policy.judge(command, { cwd, account, setting, patterns: this.patterns });
    refuseForbidden(this.server, judgement.forbiddenBy);
    return judgement;
  }

  #setting(account?: string) {
    const { address, sites, user } = this.server;
    const isRoot = this.facts ? this.facts.uid === 0 : user === 'root';
    return {
      hosts: [...sites, address, this.facts?.hostName ?? ''].filter((host) => /^[\w:][\w.:-]*$/.test(host)),
      account: account ?? (isRoot ? 'root' : undefined),
      isSecretColumn,
    };
  }

  /** Starts the time budget for reading one command's structure. */
  startParsing() {
    return this.#policy.startParsing();
  }

  /** What a roll-back would repeat of this command. */
  serviceSteps(command: string, context: StepContext & { undo?: string | undefined }) {
    const parse = this.#policy.startParsing();
    return ofCommand(findServiceSteps(command, parse), findServiceSteps(context.undo ?? '', parse), context);
  }

  /** The same for the check of a file. */
  checkSteps(check: string, context: StepContext) {
    return ofCheck(check, findServiceSteps(check, this.#policy.startParsing()), context);
  }

  /** For trying a pattern out. It reports what is never allowed instead of refusing it. */
  trialOfCall(command: string): Judgement {
    return this.#policy.judge(command, { patterns: this.patterns, setting: this.#setting() });
  }

  /** The same for a part of a command, which will run as it is written. */
  trial(command: string, cwd?: string): Judgement {
    return this.#policy.judge(command, { cwd, patterns: this.patterns });
  }

  /** A pattern such as `sudo *` holds for every call that goes through sudo, whatever its tool. */
  sudo(runAs: RunAs): Hazard[] {
    return accountFor(runAs) === undefined ? [] : this.#matching([''], runAs);
  }

  /** Setting a file's mode or owner counts as the `chmod` or `chown` that would do it. */
  attributes(attributes: Attributes): Hazard[] {
    const { path, mode, owner, folder } = attributes;
    const digits = mode?.replace(/^0+(?=\d{3})/, '');
    const commands = (folder ? ['', '-R'] : ['']).flatMap((flag) => [
      ...(digits === undefined ? [] : [digits, `0${digits}`].map((one) => `chmod ${flag} ${one} ${path}`)),
      ...(owner === undefined ? [] : [`chown ${flag} ${owner} ${path}`]),
    ]);
    return this.#matching(commands, attributes);
  }

  /** Give each path as it was asked for and as its links lead. */
  secretFiles(paths: string[]): Hazard[] {
    const { secretPaths } = this.patterns;
    const secret = [...new Set(paths)].filter((path) => holdsSecrets(path, secretPaths));
    const rest = secret.length - 10;
    const more = hazard('unchecked', `${rest} secret files`, `${rest} more paths hold secrets.`);
    const named = secret.slice(0, 10).map((path) => hazard('secret_file', path, `${path} holds secrets.`));
    return rest > 0 ? [...named, more] : named;
  }

  #matching(commands: string[], runAs: RunAs): Hazard[] {
    const watch = new PatternWatch(this.server.patterns);
    for (const command of commands) watch.seeCommand(command, accountFor(runAs));
    refuseForbidden(this.server, watch.forbiddenBy);
    return watch.hazards;
  }
}

export type JudgeOn = (server: Server, facts?: Facts) => Judge;

export function refusePlaceholder(what: string, text: string | undefined): void {
  if (text === undefined || !holdsPlaceholder(text)) return;
  throw new Refusal('invalid_arguments', {
    owner:
      'It holds the text [masked:…] where a secret was hidden. That text would be written in place of the real secret.',
    assistant: `${what} holds a [masked:…] placeholder, which would be written in place of the real secret. Change the file with remote_edit, which restores placeholders, or use one of the owner's named secrets.`,
  });
}
