import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { recipeContent, recipeStep } from '../../main/contract/recipes.ts';
import { checkDraft, draftOf, newStep, recipeDraft } from '../../renderer/features/recipes/draft.ts';
import { fieldsOf, isRetryField } from '../../renderer/features/recipes/step-fields.ts';

function draftWith(content: object) {
  const recipe = { name: 'r', description: '', stepCount: 1, version: 2, uses: 0, updatedAt: 1 };
  return draftOf({ recipe, content: recipeContent.parse(content), versions: [] });
}

function edited(step: object, typed: Record<string, string>) {
  const draft = draftWith({ steps: [step] });
  const { request, errors } = checkDraft({ ...draft, steps: draft.steps.map((one) => ({ ...one, typed })) });
  return { step: request?.content.steps[0], errors };
}

describe("a recipe's draft", () => {
  test('that was stored and left untouched gives back exactly the recipe', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a \r\n\t"é') });
    const filled = text.map((rest) => `x${rest}`);
    const command = fc.record(
      {
        command: filled,
        cwd: filled,
        stdin: text,
        env: fc.dictionary(fc.constantFrom('A', 'b_2'), text, { noNullPrototype: true }),
        retry: fc.record(
          { attempts: fc.constant(2), backoff_s: fc.constant(0), success_pattern: text },
          { requiredKeys: ['attempts'] },
        ),
        sudo: fc.boolean(),
      },
      { requiredKeys: ['command'] },
    );
    const step = fc.oneof(
      command,
      fc.record({ sql: filled, database: text }, { requiredKeys: ['sql'] }),
      fc.record({ path: filled, content: text }),
      fc.record({ path: filled, old_text: filled, new_text: text, replace_all: fc.boolean() }),
    );
    const parameter = fc.record(
      { name: fc.constant('P'), description: text, default: text },
      { requiredKeys: ['name'] },
    );
    const content = fc.record({
      description: text,
      steps: fc.array(step, { minLength: 1 }),
      parameters: fc.array(parameter, { maxLength: 1 }),
    });
    const property = fc.property(content, (given) => {
      const { request } = checkDraft(recipeDraft.parse(JSON.parse(JSON.stringify(draftWith(given)))));
      expect(JSON.stringify(request?.content)).toBe(JSON.stringify(recipeContent.parse(given)));
    });
    fc.assert(property, { seed: 7, numRuns: 100 });
  });

  test('has a place for every field that a step can have', () => {
    const texts = Object.values(fieldsOf).flatMap(({ main, more }) => [...main, ...more]);
    const shown = [
      ...texts.map((field) => (isRetryField(field) ? 'retry' : field)),
      'env',
      'sudo',
      'replace_all',
      'if_exists',
      'gitignore',
    ];
    expect(new Set(shown)).toEqual(new Set(Object.keys(recipeStep.shape)));
  });

  test("keeps a Windows file's line ends through an edit", () => {
    expect(edited({ path: 'a', content: 'x\r\ny\r\n' }, { content: 'x\nz\n' }).step?.content).toBe(
      'x\r\nz\r\n',
    );
  });

  test('drops an option that is emptied, but keeps an empty file', () => {
    expect(
      edited({ command: 'a', cwd: '/b', retry: { attempts: 2 } }, { cwd: '', attempts: '' }).step,
    ).toEqual({ command: 'a' });
    expect(edited({ path: 'a', content: 'b' }, { content: '' }).step).toEqual({ path: 'a', content: '' });
  });

  test('names each field that is wrong', () => {
    expect(edited({ command: 'a' }, { command: '', timeout_s: 'soon', attempts: '11' }).errors).toEqual({
      'steps.0.command': 'This cannot be empty.',
      'steps.0.timeout_s': 'Enter a number.',
      'steps.0.attempts': 'At most 10.',
    });
    expect(edited({ path: 'a', content: '' }, { path: '' }).errors).toHaveProperty(['steps.0.path']);
  });

  test('refuses two variables of one name, as one would be lost', () => {
    const variables = ['1', '2'].map((value) => ({ key: value, name: 'A', value }));
    const steps = [{ ...newStep('command', { command: 'a' }), variables }];
    expect(checkDraft({ ...draftOf(null), name: 'r', steps })).toEqual({
      request: null,
      errors: { 'steps.0.variables.1.name': 'This name is there already.' },
    });
  });
});
