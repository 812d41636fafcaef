/**
 * Models and clients often send a value as another type: "true" for true, 8080 for "8080", a list as its JSON.
 * Each is turned into what the schema asks for, if it has one meaning. The rest is left for the schema to refuse.
 */
import { z } from 'zod';
import { octal, server } from '../../../contract/tool-arguments.ts';

const DECIMAL = /^-?\d+(\.\d+)?$/;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const mapValues = (record: object, change: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

/** The list or object that a text spells, or else the value itself. */
function fromJson(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** Where a text is allowed too, it may be a pattern such as `[1]`, so only a list of texts counts as a list. */
function fromListOfTexts(value: unknown): unknown {
  return z.array(z.string()).min(1).safeParse(fromJson(value)).data ?? value;
}

function asText(value: unknown): unknown {
  if (typeof value === 'boolean') return String(value);
  // A longer number has lost digits on its way here.
  const exact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return exact && DECIMAL.test(String(value)) ? String(value) : value;
}

/** 644 can only be meant as its digits. 420 may be that too, or the value of 0o644. */
const asMode = (value: unknown) =>
  typeof value === 'number' && value > 0o777 && value <= 777 ? String(value) : value;

function asList(schema: z.ZodArray, given: unknown): unknown {
  const value = fromJson(given);
  if (Array.isArray(value)) return value.map((item: unknown) => respell(schema.element, item));
  // With a comma, a space or a bracket in front, it may be meant as several.
  if (typeof value === 'string' && value.length > 1 && /^\[|[,\s]/.test(value)) return given;
  return value === null ? given : [respell(schema.element, value)];
}

function asOneOf({ options }: z.ZodUnion, given: unknown): unknown {
  const value = options.some((option) => option instanceof z.ZodArray) ? fromListOfTexts(given) : given;
  const fits = (option: z.core.$ZodType, spelled: unknown) => z.safeParse(option, spelled).success;
  if (options.some((option) => fits(option, value))) return value;
  const option = options.find((one) => fits(one, respell(one, value)));
  return option ? respell(option, value) : value;
}

function asObject(schema: z.ZodObject | z.ZodRecord, given: unknown): unknown {
  const value = fromJson(given);
  if (!isRecord(value)) return given;
  if (schema instanceof z.ZodRecord) return mapValues(value, (item) => respell(schema.valueType, item));
  const fields = new Map<string, z.core.$ZodType>(Object.entries(schema.shape));
  const present = Object.entries(value).filter(
    ([key, item]) => item !== null || !(fields.get(key) instanceof z.ZodOptional),
  );
  return mapValues(Object.fromEntries(present), (item, key) => {
    const field = fields.get(key);
    return field ? respell(field, item) : item;
  });
}

export function respell(schema: z.core.$ZodType, value: unknown): unknown {
  if (schema === octal) return asMode(value);
  if (schema === server) {
    const names = fromListOfTexts(value);
    return asText(Array.isArray(names) && names.length === 1 ? names[0] : names);
  }
  if (schema instanceof z.ZodOptional) return respell(schema.unwrap(), value);
  if (schema instanceof z.ZodObject || schema instanceof z.ZodRecord) return asObject(schema, value);
  if (schema instanceof z.ZodArray) return asList(schema, value);
  if (schema instanceof z.ZodUnion) return asOneOf(schema, value);
  if (schema instanceof z.ZodString) return asText(value);
  if (typeof value !== 'string') return value;
  const word = value.trim().toLowerCase();
  if (schema instanceof z.ZodBoolean && (word === 'true' || word === 'false')) return word === 'true';
  if (schema instanceof z.ZodNumber && DECIMAL.test(word)) return Number(word);
  return schema instanceof z.ZodEnum && schema.options.includes(word) ? word : value;
}

/** Valid arguments in one spelling, for comparing calls: keys in order, and each single value as text. */
export function canonical(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(canonical);
  if (!isRecord(value)) return asText(value);
  const sorted = Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1));
  return mapValues(Object.fromEntries(sorted), canonical);
}
