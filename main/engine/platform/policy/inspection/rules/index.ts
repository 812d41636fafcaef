import type { Rule } from '../rule.ts';
import { CONTAINER_RULES } from './containers.ts';
import { DISK_RULES } from './disks.ts';
import { FILE_RULES } from './files.ts';
import { GIT_RULES } from './git.ts';
import { NETWORK_RULES } from './network.ts';
import { PACKAGE_RULES } from './packages.ts';
import { SEARCH_RULES } from './search.ts';
import { SERVICE_RULES } from './services.ts';
import { SYSTEM_RULES } from './system.ts';
import { TEXT_RULES } from './text.ts';
import { VERSION_RULES } from './versions.ts';

/** A program may have several rules. Any may accept a call; the first explains a refusal. */
export const RULES: Rule[] = [
  ...FILE_RULES,
  ...TEXT_RULES,
  ...SEARCH_RULES,
  ...SYSTEM_RULES,
  ...DISK_RULES,
  ...NETWORK_RULES,
  ...SERVICE_RULES,
  ...CONTAINER_RULES,
  ...PACKAGE_RULES,
  ...GIT_RULES,
  ...VERSION_RULES,
];
