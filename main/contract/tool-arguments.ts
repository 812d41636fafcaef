/** Arguments that several tools share. */
import { z } from 'zod';
import { limits } from './limits.ts';

const noNul = (text: string) => !text.includes('\0');
export const text = z.string().refine(noNul, 'must not hold a NUL character');
export const filled = text.min(1);
export const path = filled.max(4096);

export const server = z.string().optional();
export const servers = z
  .union([z.string(), z.array(z.string()).min(1).max(limits.serversInCall)])
  .optional()
  .describe('A name, "tag:NAME", or a list of these.');
export const job = z.string().describe('A job id, such as j12.');
/** The task that a call joins. task_update's description explains it once for all. */
export const task = z.string().max(40).optional();
export const sudo = z.boolean().optional().describe('As root; needs no password.');
export const user = z
  .string()
  .refine((name) => /^\w[\w.@$-]{0,63}$/.test(name), 'must be the name of an account, such as www-data')
  .optional()
  .describe('As this account, such as www-data.');
export const cwd = path.optional().describe('Default: the home folder.');
export const reason = z.string().max(2000).optional().describe('One sentence for the owner.');
export const seconds = z
  .number()
  .min(0)
  .max(limits.waitSeconds)
  .overwrite((asked) => Math.min(asked, limits.answerSeconds))
  .optional();
export const wait_s = seconds.describe('Default 30, up to 50; then a job.');
export const output = z
  .enum(['auto', 'full', 'preview', 'summary', 'minimal', 'raw'])
  .optional()
  .describe('auto: if long, head, tail and errors.');
export const retrying = z.strictObject({
  attempts: z.int().min(1).max(limits.retryAttempts),
  backoff_s: z.number().min(0).max(300).optional(),
  success_pattern: z.string().optional(),
});
export const retry = retrying
  .optional()
  .describe('Run again until it exits with 0 and prints success_pattern. backoff_s (1) doubles.');
export const timeoutSeconds = z.number().positive().max(604_800);
export const guardSeconds = z.int().min(5).max(3600);
export const guard_s = guardSeconds
  .optional()
  .describe('For sshd and firewalls: reversed after this long unless a new login works.');
export const check = filled
  .optional()
  .describe('Run after writing, such as "nginx -t". If it fails, the old content returns.');
export const octal = z.string().regex(/^(0o?)?[0-7]{3,4}$/, 'must be octal text such as "644"');

export const variables = z.record(z.string().regex(/^[A-Za-z_][A-Za-z0-9_]*$/), text);
export const env = variables.optional().describe('Values may hold ${secret:NAME}.');
export const until = z
  .union([z.string(), z.array(z.string()).min(1).max(20)])
  .optional()
  .describe('Return once one of these patterns appears.');
export const terminal = z.string().describe('A terminal id, such as t12.');
export const quiet_ms = z
  .int()
  .min(50)
  .max(60_000)
  .optional()
  .describe('Return after this long without output.');

export const selection = {
  since: z.int().min(0).optional().describe('Only what follows this cursor of a result.'),
  lines: z
    .union([z.string().max(40), z.int().min(1)])
    .optional()
    .describe('A range such as "120-180", or a number for the last lines.'),
  pattern: z.string().optional().describe('Show only matching lines.'),
  context: z.int().min(0).max(50).optional().describe('Lines around each match.'),
};

export const transfer = {
  if_exists: z
    .enum(['replace', 'merge', 'skip', 'error'])
    .optional()
    .describe('Default: replace a file, merge a folder. Replacing a folder removes its extra files.'),
  exclude: z
    .array(filled.max(limits.patternCharacters))
    .max(100)
    .optional()
    .describe('Globs such as "node_modules" or "*.log".'),
  compression: z.enum(['auto', 'always', 'never']).optional().describe('For folders.'),
  preserve_times: z.boolean().optional().describe('Keep modification times. Default: only in folders.'),
  sudo,
  wait_s,
};

export const query = z.string().max(1000).optional();
export const page = { limit: z.int().min(1).max(100).optional(), offset: z.int().min(0).optional() };
