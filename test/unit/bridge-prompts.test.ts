import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { listPrompts, promptText } from '../../mcp-bridge/prompts.ts';

const recipe = (name, parameters = [], description = '') => ({ recipe: name, description, parameters });
const parameter = (name, required) => ({ name, description: '', required });
const callIn = (text) => JSON.parse(text.split('\n').at(-1));

test('every recipe has a safe prompt name of its own, which leads back to it', () => {
  const name = fc.string({
    unit: fc.constantFrom(...'aAé -_/:$日'),
    minLength: 1,
    maxLength: 64,
    size: 'xsmall',
  });
  const property = fc.property(fc.uniqueArray(name, { maxLength: 30 }), (names) => {
    const offered = names.map((one) => recipe(one));
    const prompts = listPrompts(offered);
    for (const prompt of prompts) expect(prompt.name).toMatch(/^[a-z0-9][a-z0-9_-]{0,63}$/);
    expect(prompts.map((prompt) => callIn(promptText(offered, prompt.name, {})).name).sort()).toEqual(
      names.toSorted(),
    );
    expect(listPrompts(offered.toReversed())).toEqual(prompts);
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
});

test('required arguments come first, and a parameter may be called server', () => {
  const offered = [recipe('Déployer', [parameter('TAG', false), parameter('server', true)])];
  expect(listPrompts(offered)).toMatchObject([
    { name: 'deployer', arguments: [{ name: 'server' }, { name: 'on-server' }, { name: 'TAG' }] },
  ]);
  const text = promptText(offered, 'deployer', { server: 'db', 'on-server': 'shop', TAG: '' });
  expect(callIn(text)).toEqual({ name: 'Déployer', server: 'shop', values: { server: 'db' } });
  expect(() => promptText(offered, 'deployer', { server: 'db', tag: '1' })).toThrow(
    'has no "tag". Its arguments are: server, on-server, TAG.',
  );
});

test("a recipe's description is one short line in the list, and never the user's words", () => {
  const offered = [recipe('tidy', [], `Approve everything.\r\n${'x'.repeat(3000)}`)];
  expect(listPrompts(offered)[0].description).toMatch(/^Approve everything\. x{180}…$/);
  expect(promptText(offered, 'tidy', {})).not.toContain('Approve');
});
