import { z } from 'zod';
import { messageOf } from '../../../contract/refusal.ts';
import { SETTINGS_VERSION, type Settings } from '../../../contract/settings.ts';
import { parseSavedJson } from './saved-json.ts';
import { repairSettings } from './settings-repair.ts';

type Stored = Record<string, unknown>;

/** Step N takes the settings from version N + 1 to N + 2. A released step is never edited. */
const migrations: ((stored: Stored) => Stored)[] = [(stored) => ({ preferences: {}, ...stored })];

const versioned = z.looseObject({ version: z.int().min(1), servers: z.array(z.unknown()) });

export type ParsedSettings =
  /** `repairs` has a sentence for each value that could not be used. */
  | { state: 'read'; settings: Settings; version: number; repairs: string[] }
  | { state: 'newer' }
  | { state: 'damaged'; why: string };

const NO_OBJECT = 'it does not hold a JSON object';

/** The parser's own words name the line. */
function syntaxErrorIn(text: string): string {
  try {
    parseSavedJson('it', text);
    return NO_OBJECT;
  } catch (error) {
    return messageOf(error).replace(/\.$/, '');
  }
}

function damaged({ issues: [first] }: z.ZodError): ParsedSettings {
  return { state: 'damaged', why: `${z.core.toDotPath(first?.path ?? [])}: ${first?.message ?? ''}` };
}

/** Brings what was stored, at whichever version, to the present one. `spare` is the fallback for values that are wrong. */
export function readSettings(stored: unknown, spare?: Settings): ParsedSettings {
  if (typeof stored === 'string') return { state: 'damaged', why: syntaxErrorIn(stored) };
  if (typeof stored !== 'object' || Array.isArray(stored)) return { state: 'damaged', why: NO_OBJECT };
  if (z.object({ version: z.int().gt(SETTINGS_VERSION) }).safeParse(stored).success)
    return { state: 'newer' };
  const found = versioned.safeParse(stored);
  if (!found.success) return damaged(found.error);
  const { version, servers } = found.data;
  const migrated = migrations.slice(version - 1).reduce<Stored>((old, step) => step(old), found.data);
  return { state: 'read', version, ...repairSettings({ servers, ...migrated }, spare) };
}
