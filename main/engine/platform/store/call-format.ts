/** A call's record as the history stores it. `effects` holds words there, and the typed effects stand beside it. */
import { z } from 'zod';
import { effectLines, hinted, type Effect } from '../../../contract/effects.ts';

export const toStoredCall = (record: { effects: Effect[] | null }): string =>
  JSON.stringify({
    ...record,
    effects: record.effects && effectLines(record.effects),
    typedEffects: record.effects,
  });

const storedCall = z.looseObject({
  tool: z.string(),
  summary: z.string(),
  refusal: z.unknown(),
  headers: z.record(z.string(), z.unknown()),
  effects: z.array(z.string()).nullish(),
  typedEffects: z.unknown().optional(),
});

/** Version 0.1 stored only words. What its records mean follows from the tools that it had, so this list is closed. */
function fieldsOfFirstRelease({ tool, summary, refusal, headers, effects }: z.infer<typeof storedCall>) {
  const undoes = tool === 'remote_undo' ? summary.split(':', 1)[0] : undefined;
  const hasSteps = tool === 'recipe_run' || undoes?.startsWith('k') ? true : undefined;
  const verb = { remote_exec: 'Ran', terminal_send: 'Typed in a terminal:', remote_undo: 'Undid' }[tool];
  const wasTyping = tool === 'terminal_send';
  return {
    effects:
      effects &&
      (tool === 'terminal_open'
        ? [{ kind: 'open_terminal' }]
        : hinted(wasTyping ? 'typing' : 'unknown', effects)),
    operation: effects && verb && !hasSteps ? { done: `${verb} ${summary}`, undo: 'none' } : undefined,
    hasSteps,
    undoes,
    ranInPart: wasTyping && refusal === 'conflict' && headers.terminal !== undefined ? true : undefined,
  };
}

export function fromStoredCall(json: string): unknown {
  const stored = storedCall.parse(JSON.parse(json));
  return {
    ...stored,
    ...(stored.typedEffects === undefined ? fieldsOfFirstRelease(stored) : { effects: stored.typedEffects }),
  };
}
