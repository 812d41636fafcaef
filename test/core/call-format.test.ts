import { expect, test } from 'vitest';
import { effectLines } from '../../main/contract/effects.ts';
import { fromStoredCall, toStoredCall } from '../../main/engine/platform/store/call-format.ts';

const call = { tool: 'remote_exec', summary: 'rm a', refusal: null, headers: {} };
const released = (fields) => fromStoredCall(JSON.stringify({ ...call, ...fields }));

test('typed effects are stored beside the words that the first release stored', () => {
  const effects = [{ kind: 'delete', path: '/a' }];
  const stored = toStoredCall({ ...call, effects });
  expect(JSON.parse(stored).effects).toEqual(['removes /a']);
  expect(fromStoredCall(stored).effects).toEqual(effects);
});

test("the first release's records keep their words, their receipt line and what they undid", () => {
  expect(effectLines(released({ effects: ['deletes /a'] }).effects)).toEqual(['deletes /a']);
  expect(released({ effects: [] }).operation).toEqual({ done: 'Ran rm a', undo: 'none' });
  expect(released({ effects: null }).operation).toBeUndefined();
  expect(released({ tool: 'remote_undo', summary: 'c7: Ran a', effects: [] })).toMatchObject({
    undoes: 'c7',
    hasSteps: undefined,
  });
  expect(released({ tool: 'remote_undo', summary: 'k2: Tidy', effects: [] })).toMatchObject({
    undoes: 'k2',
    hasSteps: true,
  });
});
