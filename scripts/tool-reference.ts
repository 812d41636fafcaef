/** Writes docs/tools.md from the tool declarations. */
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import type { z } from 'zod';
import type { ToolDeclaration, ToolEffect } from '../main/contract/declarations.ts';
import { needsConfirmation, tools } from '../main/contract/tools.ts';
import { argumentSchema } from '../mcp-bridge/tool-list.ts';

type Schema = z.core.JSONSchema.JSONSchema;

export const REFERENCE_FILE = fileURLToPath(new URL('../docs/tools.md', import.meta.url));
export const REGENERATE =
  'ELECTRON_RUN_AS_NODE=1 "$(node -p "require(\'electron\')")" scripts/tool-reference.ts';

const effects: Record<ToolEffect, string> = {
  reads: 'Reads',
  app_state: "Changes the app's state",
  writes_local: 'Writes on this computer',
  changes_server: 'Changes the server',
};

const INTRODUCTION = `# Tools

<!-- Generated from main/contract/tools.ts. To regenerate: ${REGENERATE} -->

These are the tools that \`gatehouse-mcp\` offers, in the words that the assistant reads.

A result is one text block: \`key: value\` header lines, a blank line, then the body. A refusal has
\`isError: true\`, the header \`refused: <code>\`, and a body that names the cause and the cure. A flagged
tool carries \`anthropic/requiresUserInteraction\`, which makes Claude Code ask before every call.
[Local files](local-files.md) says which values of \`local_path\` are allowed, and [Tasks](tasks.md) what \`task\` does.`;

const code = (text: unknown) => `\`${String(text)}\``;
const row = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (head: string[], rows: string[][]) => [head, head.map(() => '-'), ...rows].map(row).join('\n');
const escape = (text: string) => text.replace(/[*<$[]/g, '\\$&');
const isSchema = (value: unknown): value is Schema => typeof value === 'object' && !Array.isArray(value);

function rangeOf({ minimum, maximum }: Schema): string {
  if (maximum === undefined) return minimum === undefined ? '' : `, ${minimum} or more`;
  return minimum === undefined ? `, up to ${maximum}` : `, ${minimum} to ${maximum}`;
}

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  if (isSchema(schema.items)) return `list of ${typeOf(schema.items)}s`;
  if (isSchema(schema.additionalProperties)) return `map of ${typeOf(schema.additionalProperties)}s`;
  return [schema.type].flat().join(' or ') + rangeOf(schema);
}

function argumentRows({ properties = {}, required = [] }: Schema, prefix = ''): string[][] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    if (!isSchema(schema)) return [];
    const need = required.includes(name) ? 'yes' : '';
    const own = [code(prefix + name), typeOf(schema), need, escape(schema.description ?? '')];
    const inner = isSchema(schema.items) ? argumentRows(schema.items, `${prefix}${name}[].`) : [];
    return [own, ...argumentRows(schema, `${prefix}${name}.`), ...inner];
  });
}

function section([name, tool]: [string, ToolDeclaration]): string {
  const rows = argumentRows(argumentSchema(tool));
  const args = rows.length > 0 ? table(['Argument', 'Type', 'Required', 'Notes'], rows) : 'No arguments.';
  return [`## ${name}`, escape(tool.description), args].join('\n\n');
}

export async function toolReference(): Promise<string> {
  const declared = Object.entries<ToolDeclaration>(tools);
  const overview = declared.map(([name, { title, effect }]) => [
    `[${code(name)}](#${name})`,
    title,
    effects[effect],
    needsConfirmation(effect) ? 'yes' : '',
  ]);
  const parts = [
    INTRODUCTION,
    table(['Tool', 'Purpose', 'Effect', 'Flagged'], overview),
    ...declared.map(section),
  ];
  return format(parts.join('\n\n'), { ...(await resolveConfig(REFERENCE_FILE)), parser: 'markdown' });
}

if (process.argv[1] === import.meta.filename) writeFileSync(REFERENCE_FILE, await toolReference());
