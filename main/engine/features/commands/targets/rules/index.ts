import type { Rule } from '../rule.ts';
import { REMOVE_RULES } from './remove.ts';

const RULES: Rule[] = [...REMOVE_RULES];

export const rules: ReadonlyMap<string, Rule> = new Map(
  RULES.flatMap((rule) => rule.programs.split(' ').map((program) => [program, rule] as const)),
);
