/** Reads the settings part by part, so that one wrong value costs no more than the part that holds it. */
import { z } from 'zod';
import { oneLine } from '../../../contract/result.ts';
import {
  nameKey,
  preferences,
  server,
  settings,
  type Server,
  type Settings,
} from '../../../contract/settings.ts';

const anObject = z.looseObject({}).catch({});

interface Part<Value> {
  path: PropertyKey[];
  schema: z.ZodType<Value>;
  stored: unknown;
  /** Where a field that is wrong is taken from. */
  fallback: object | undefined;
}

/** Gives the part, if it could be made whole, and what was wrong with it. */
function readPart<Value>({ path, schema, stored, fallback }: Part<Value>) {
  const { data, error } = schema.safeParse(stored);
  if (!error) return { value: data, errors: '' };
  const errors = error.issues
    .slice(0, 3)
    .map((issue) => `${z.core.toDotPath([...path, ...issue.path])}: ${issue.message.replace(/\.$/, '')}`)
    .join('; ');
  const wrong = error.issues.map((issue) => issue.path[0]);
  const right = Object.entries(anObject.parse(stored)).filter(([key]) => !wrong.includes(key));
  return { value: fallback && schema.safeParse({ ...fallback, ...Object.fromEntries(right) }).data, errors };
}

export function repairSettings(stored: { servers: unknown[]; preferences?: unknown }, spare?: Settings) {
  const repairs: string[] = [];
  const servers: Server[] = [];
  for (const [index, entry] of stored.servers.entries()) {
    const { id, name } = anObject.parse(entry);
    const fallback = spare?.servers.find((other) =>
      id === undefined ? other.name === name : other.id === id,
    );
    const { value, errors } = readPart({ path: ['servers', index], schema: server, stored: entry, fallback });
    const title = typeof name === 'string' ? `The server "${oneLine(name)}"` : 'A server';
    // Connections and secrets go by the id, and calls by the name, so a duplicate could reach the wrong machine.
    const duplicated =
      value && servers.find((other) => other.id === value.id || nameKey(other.name) === nameKey(value.name));
    if (!value) repairs.push(`${title} is left out (${errors}).`);
    else if (duplicated) repairs.push(`${title} is left out: it has the id or name of "${duplicated.name}".`);
    else servers.push(value);
    if (value && !duplicated && errors) repairs.push(`${title} has its last saved value again (${errors}).`);
  }

  function readOrReset<Value extends object>(part: Part<Value> & { fallback: Value }): Value {
    const { value = part.fallback, errors } = readPart(part);
    if (errors)
      repairs.push(`A setting has its ${spare ? 'last saved' : 'default'} value again (${errors}).`);
    return value;
  }
  const chosen = readOrReset({
    path: ['preferences'],
    schema: preferences,
    stored: stored.preferences ?? {},
    fallback: spare?.preferences ?? preferences.parse({}),
  });
  const rest = readOrReset({
    path: [],
    schema: settings.pick({ defaultServerId: true, localFolders: true }),
    stored,
    fallback: { defaultServerId: spare?.defaultServerId ?? null, localFolders: spare?.localFolders ?? [] },
  });
  const whole: Settings = { version: settings.shape.version.value, servers, ...rest, preferences: chosen };
  return { settings: whole, repairs };
}
