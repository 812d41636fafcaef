/** Writing and reading Gatehouse's own list of servers. No secret passes through here. */
import { readFile, stat } from 'node:fs/promises';
import { z } from 'zod';
import type { ImportRow } from '../../../contract/servers.ts';
import { BLANK_FORM, ownerPatterns, serverForm, type Server } from '../../../contract/settings.ts';
import { isKnownEncoding } from '../../platform/output/index.ts';
import { parseSavedJson } from '../../platform/store/saved-json.ts';
import { decodeSavedText } from '../../platform/store/saved-text.ts';
import { NEW_SERVER } from '../../platform/store/servers.ts';

const FORMAT = 'gatehouse-servers';
const LIST_BYTES = 16 * 1024 * 1024;

export type Candidate = Omit<ImportRow, 'state'> &
  Partial<Pick<Server, 'rules' | 'patterns'>> & { problem?: string | undefined };

const listed = z.looseObject({
  name: z.string(),
  jump: z.string().nullable().default(null),
  rules: z.string().max(20_000).default(''),
  patterns: ownerPatterns.default(NEW_SERVER.patterns),
});
const listFile = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  servers: z.array(listed).max(5000),
});

export function listText(servers: readonly Server[]): string {
  const entries = servers.map((server) => {
    const jump = servers.find(({ id }) => id === server.jump)?.name ?? null;
    return { ...serverForm.parse(server), jump, rules: server.rules, patterns: server.patterns };
  });
  return `${JSON.stringify({ format: FORMAT, version: 1, servers: entries }, null, 2)}\n`;
}

export function checked(name: string, fields: object): Pick<Candidate, 'name' | 'form' | 'problem'> {
  const parsed = serverForm.safeParse({ ...BLANK_FORM, ...fields, name, jump: null });
  const [issue] = parsed.error?.issues ?? [];
  const encoding =
    parsed.data && !isKnownEncoding(parsed.data.encoding) ? 'Its encoding is not known.' : undefined;
  return {
    name: name.trim(),
    form: parsed.data ?? { ...BLANK_FORM, name },
    problem: issue ? `${issue.path.join('.')}: ${issue.message}` : encoding,
  };
}

export async function readList(file: string): Promise<{ candidates: Candidate[]; notes: string[] }> {
  const found = await stat(file);
  if (!found.isFile() || found.size > LIST_BYTES) throw new Error(`${file} is not a file of at most 16 MiB.`);
  const json = parseSavedJson(file, decodeSavedText(await readFile(file)));
  if ((listFile.pick({ version: true }).safeParse(json).data?.version ?? 1) > 1)
    throw new Error(`${file} is from a newer Gatehouse.`);
  const parsed = listFile.safeParse(json);
  if (!parsed.success)
    throw new Error(
      `${file} is not a list that Gatehouse exported. ${z.prettifyError(parsed.error).slice(0, 300)}`,
    );
  const candidates = parsed.data.servers.map(({ name, jump, rules, patterns, ...fields }) => {
    const unknown = Object.keys(fields).filter((key) => !Object.hasOwn(BLANK_FORM, key));
    const notes = [
      ...unknown.map((key) => `"${key}" is not used.`),
      ...(rules ? ['It brings rules for the assistant.'] : []),
    ];
    return { ...checked(name, fields), via: jump, rules, patterns, notes };
  });
  return { candidates, notes: [] };
}
