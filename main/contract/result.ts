import { z } from 'zod';
import type { Headers, Refusal } from './refusal.ts';

export const status = z.enum([
  'done',
  'running',
  'awaiting_owner',
  'cancelled',
  'timed_out',
  'outcome_unknown',
]);
export type Status = z.infer<typeof status>;

export const toolResult = z.object({ text: z.string(), isError: z.boolean() });
export type ToolResult = z.infer<typeof toolResult>;

/** Writes control, format and line-separator characters as escapes, so that text stays on its one line. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`,
  );
}

/** As one line of about `max` characters at most. */
export function truncate(text: string, max: number): string {
  const line = oneLine(text.slice(0, max + 1));
  return line.length > max ? `${line.slice(0, max).toWellFormed()}…` : line;
}

export function formatResult(headers: Headers, body: string, isError = false): ToolResult {
  const lines = Object.entries(headers).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}: ${oneLine(String(value))}`],
  );
  return { text: `${lines.join('\n')}\n\n${body}`, isError };
}

export function formatRefusal(refusal: Refusal): ToolResult {
  return formatResult({ refused: refusal.code, ...refusal.headers }, refusal.message, true);
}
