import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { hazard, hazardsIn } from '../../main/contract/hazards.ts';
import { outgrows, decide } from '../../main/engine/core/plans/decide.ts';

const LEVELS = ['look_only', 'ask_here', 'client_confirms'];
const secret = hazard('secret_file', '/srv/.env', '/srv/.env holds secrets.');
const look = { effects: [{ kind: 'show_file', path: '/etc/motd' }], hazards: [] };
const change = { effects: [{ kind: 'delete', path: '/srv/old' }], hazards: [] };

test.each([
  ['a look', look, 'run', 'run', 'run'],
  ['a change', change, 'refuse', 'ask', 'run'],
  [
    'a command whose effect is unknown',
    { effects: [{ kind: 'unknown' }], hazards: [] },
    'refuse',
    'ask',
    'run',
  ],
  ['a look at a secret', { ...look, hazards: [secret] }, 'refuse', 'ask', 'ask'],
  ['a change with a hazard', { ...change, hazards: [secret] }, 'refuse', 'ask', 'ask'],
  [
    'a change that only lacks a guard',
    { ...change, hazards: [hazard('no_guard', '')] },
    'refuse',
    'ask',
    'run',
  ],
])('%s is decided by the level', (_, scope, ...decisions) => {
  expect(LEVELS.map((level) => decide(scope, level))).toEqual(decisions);
});

test('an allowance covers a hazard by its code and subject, whatever the wording', () => {
  const allowed = { ...change, hazards: hazardsIn('Step 2', [secret]) };
  const decideOn = (one) => decide({ ...change, hazards: [one] }, 'ask_here', [allowed]);
  expect(decideOn({ ...secret, warning: 'Other words.' })).toBe('run');
  expect(decideOn({ ...secret, subject: '/root/.env' })).toBe('ask');
  expect(decideOn({ ...secret, code: 'critical_path' })).toBe('ask');
});

test('an allowance covers neither a change after a look, nor another folder', () => {
  expect(decide(change, 'ask_here', [look])).toBe('ask');
  expect(decide({ ...change, paths: ['/home/b'] }, 'ask_here', [{ ...change, paths: ['/home/a'] }])).toBe(
    'ask',
  );
});

test('a plan has outgrown its card when it loses noticeably more, loses it elsewhere, or is no longer known', () => {
  const files = (more) => ({
    kind: 'files',
    action: 'delete',
    path: '/b',
    files: 27,
    folders: 0,
    bytes: 8e6,
    ...more,
  });
  const grows = (now, shown = [files({})]) =>
    outgrows({ effects: now, hazards: [] }, { effects: shown, hazards: [] });
  expect(grows([files({ files: 29, bytes: 9e6 })])).toBe(false);
  expect(grows([files({}), files({ action: 'create', files: 900 })])).toBe(false);
  expect(grows([files({ files: 40 })])).toBe(true);
  expect(grows([files({ bytes: 2e7 })])).toBe(true);
  expect(grows([files({ path: '/backups' })])).toBe(true);
  expect(grows([{ kind: 'unknown' }])).toBe(true);
  expect(grows([files({})], [{ kind: 'no_difference' }])).toBe(true);
  expect(grows([files({})], [{ kind: 'unknown' }])).toBe(false);
});

test('a plan is covered by its own approval, and more effects or hazards never make it run more freely', () => {
  const scopes = fc.record({
    effects: fc.subarray([
      ...look.effects,
      ...change.effects,
      { kind: 'typing' },
      { kind: 'remark', text: 'x' },
    ]),
    hazards: fc.subarray([secret, hazard('no_guard', ''), hazard('full_shell', '')]),
  });
  const strictness = (decision) => ['run', 'ask', 'refuse'].indexOf(decision);
  fc.assert(
    fc.property(scopes, scopes, fc.constantFrom(...LEVELS), (scope, more, level) => {
      const larger = {
        effects: [...scope.effects, ...more.effects],
        hazards: [...scope.hazards, ...more.hazards],
      };
      expect(decide(scope, level, [larger])).toBe('run');
      expect(strictness(decide(larger, level))).toBeGreaterThanOrEqual(strictness(decide(scope, level)));
    }),
    { seed: 1 },
  );
});
