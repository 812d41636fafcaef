import { z } from 'zod';
import { Refusal } from '../../../contract/refusal.ts';
import { tools, type Arguments, type ToolName } from '../../../contract/tools.ts';
import { canonical, respell } from './spelling.ts';
import type { Action, Query, Tools } from './tool.ts';

export interface Bound {
  call: Query | Action;
  /** The task that it joins: the one named, or the caller's current one if undefined, or none if null. */
  task: string | null | undefined;
  /** Equal for calls that differ only in spelling. */
  canonicalArguments: unknown;
}

const declared: { [Name in ToolName]: { arguments: z.ZodType<Arguments<Name>> } } = tools;
const naming = z.object({ task: z.string().optional() });

/** Validates a call's arguments, and gives them to its tool. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it ties the schema to the tool
export function bind<Name extends ToolName>(implementations: Tools, name: Name, input: unknown): Bound {
  const schema = declared[name].arguments;
  const parsed = schema.safeParse(respell(schema, input ?? {}));
  if (!parsed.success) {
    const faults = parsed.error.issues
      .slice(0, 10)
      .map((issue) => `${z.core.toDotPath(issue.path) || 'arguments'}: ${issue.message}`);
    throw new Refusal('invalid_arguments', faults.join('\n').slice(0, 2000));
  }
  const call = implementations[name](parsed.data);
  const joinsTask = 'task' in tools[name].arguments.shape && !call.outsideTasks;
  return {
    call,
    task: joinsTask ? naming.parse(parsed.data).task : null,
    canonicalArguments: canonical(parsed.data),
  };
}
