import type { Rule } from '../rule.ts';
import { COMPRESS_RULES } from './compress.ts';
import { CRONTAB_RULE } from './crontab.ts';
import { REMOVE_RULES } from './remove.ts';
import { RSYNC_RULE } from './rsync.ts';
import { TAR_RULE } from './tar.ts';
import { UNZIP_RULE } from './unzip.ts';

const RULES: Rule[] = [...REMOVE_RULES, ...COMPRESS_RULES, TAR_RULE, UNZIP_RULE, RSYNC_RULE, CRONTAB_RULE];

export const rules: ReadonlyMap<string, Rule> = new Map(
  RULES.flatMap((rule) => rule.programs.split(' ').map((program) => [program, rule] as const)),
);
