import { z } from 'zod';
import { messageOf } from '../../contract/refusal.ts';
import { oneLine } from '../../contract/result.ts';
import { settings, SETTINGS_VERSION, type Settings } from '../../contract/settings.ts';

type Stored = Record<string, unknown>;

/** Step N takes the settings from version N + 1 to N + 2. A released step is never edited. */
const migrations: ((stored: Stored) => Stored)[] = [(stored) => ({ preferences: {}, ...stored })];

const versioned = z.looseObject({ version: z.int().min(1) });

export type Reading =
  | { state: 'read'; settings: Settings; version: number }
  | { state: 'newer' }
  | { state: 'damaged'; why: string };

const NO_OBJECT = 'it does not hold a JSON object';

/** The parser's own words name the line. */
function faultIn(text: string): string {
  try {
    JSON.parse(text);
    return NO_OBJECT;
  } catch (error) {
    return oneLine(messageOf(error));
  }
}

function damaged({ issues: [first] }: z.ZodError): Reading {
  return { state: 'damaged', why: `${z.core.toDotPath(first?.path ?? [])}: ${first?.message ?? ''}` };
}

/** Brings what was stored, at whichever version, to the present one. */
export function readSettings(stored: unknown): Reading {
  if (typeof stored === 'string') return { state: 'damaged', why: faultIn(stored) };
  if (typeof stored !== 'object' || Array.isArray(stored)) return { state: 'damaged', why: NO_OBJECT };
  const found = versioned.safeParse(stored);
  if (!found.success) return damaged(found.error);
  const { version } = found.data;
  if (version > SETTINGS_VERSION) return { state: 'newer' };
  const migrated = migrations.slice(version - 1).reduce<Stored>((old, step) => step(old), found.data);
  const parsed = settings.safeParse({ ...migrated, version: SETTINGS_VERSION });
  return parsed.success ? { state: 'read', settings: parsed.data, version } : damaged(parsed.error);
}
