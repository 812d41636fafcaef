import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal } from '../../contract/refusal.ts';
import { isThisComputer, type OwnerPatterns, type Server } from '../../contract/settings.ts';
import type { Facts } from '../hosts/host.ts';
import { holdsPlaceholder } from '../output/index.ts';
import { holdsSecrets, type Judgement } from '../policy/index.ts';
import type { Planning, Services } from './tool.ts';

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

/** Judges a command that a plan would run, and refuses one that the owner never allows. */
export function judge(judging: Judging, command: string, cwd?: string): Judgement {
  const { policy, server, facts } = judging;
  const judgement = policy.judge(command, {
    cwd: cwd ?? facts?.home,
    patterns: patternsOf(server, judging),
  });
  if (judgement.forbiddenBy !== undefined) {
    throw new Refusal(
      'denied',
      `The owner never allows "${judgement.forbiddenBy}" on ${server.name}. Nothing ran. Do not look for another way to do it; tell the owner what you need.`,
    );
  }
  return judgement;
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
  throw new Refusal(
    'invalid_arguments',
    `${what} holds a [masked:…] placeholder, which would be written in place of the real secret. Change the file with remote_edit, which restores placeholders, or use one of the owner's named secrets.`,
  );
}
