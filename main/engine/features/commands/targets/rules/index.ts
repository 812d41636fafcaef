import type { Rule } from '../rule.ts';
import { COMPRESS_RULES } from './compress.ts';
import { COPY_RULE } from './copy.ts';
import { CRONTAB_RULE } from './crontab.ts';
import { FIND_RULE } from './find.ts';
import { INSTALL_RULE } from './install.ts';
import { LINK_RULE } from './link.ts';
import { MKDIR_RULE } from './mkdir.ts';
import { MODE_RULE } from './modes.ts';
import { MOVE_RULE } from './move.ts';
import { OWNER_RULE } from './owners.ts';
import { PRINTING_RULES } from './printing.ts';
import { REMOVE_RULES } from './remove.ts';
import { RSYNC_RULE } from './rsync.ts';
import { SED_RULE } from './sed.ts';
import { TAR_RULE } from './tar.ts';
import { TEST_RULE } from './test.ts';
import { UNZIP_RULE } from './unzip.ts';
import { WRITE_RULES } from './write.ts';
import { XARGS_RULE } from './xargs.ts';

const RULES: Rule[] = [
  ...REMOVE_RULES,
  MOVE_RULE,
  COPY_RULE,
  MKDIR_RULE,
  INSTALL_RULE,
  LINK_RULE,
  MODE_RULE,
  OWNER_RULE,
  SED_RULE,
  ...WRITE_RULES,
  ...COMPRESS_RULES,
  TAR_RULE,
  UNZIP_RULE,
  RSYNC_RULE,
  CRONTAB_RULE,
  FIND_RULE,
  XARGS_RULE,
  ...PRINTING_RULES,
  TEST_RULE,
];

export const rules: ReadonlyMap<string, Rule> = new Map(
  RULES.flatMap((rule) => rule.programs.split(' ').map((program) => [program, rule] as const)),
);
