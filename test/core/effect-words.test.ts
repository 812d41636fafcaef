import { expect, test } from 'vitest';
import { effectLines, pastLines } from '../../main/contract/effects.ts';
import type { PathChange } from '../../main/engine/features/commands/forecast.ts';
import { effectsOf, sectionsOf } from '../../main/engine/features/commands/summary.ts';

const photos = (action: PathChange['action'], more: Partial<PathChange> = {}): PathChange[] =>
  ['a', 'b', 'c', 'd'].map((name) => ({
    path: `/srv/photos/${name}`,
    action,
    type: 'file',
    bytes: 500,
    ...more,
  }));
const folder = { path: '/srv/photos', type: 'folder', bytes: 0 } as const;
const words = (changes: PathChange[]) => effectLines(effectsOf(changes));

test('a folder that goes is told apart from one that is only emptied', () => {
  expect(words(photos('delete'))).toEqual(['deletes 4 files, 2.0 kB, in /srv/photos']);
  expect(words([{ ...folder, action: 'delete' }, ...photos('delete')])).toEqual([
    'deletes the folder /srv/photos, with 4 files in it (2.0 kB)',
  ]);
});

test('an attribute is named only where it is the same for all', () => {
  const owned = photos('attributes', { attribute: 'owner' });
  expect(words(owned)).toEqual(['changes the owner of 4 files in /srv/photos']);
  expect(words([...owned, { ...folder, action: 'attributes', attribute: 'mode' }])).toEqual([
    expect.stringContaining('the permissions, owner or date of'),
  ]);
});

test('the diff of an overwritten file stays open and comes before the new files', () => {
  const edit = { path: '/srv/index.html', action: 'edit', type: 'file', bytes: 2, diff: '-a\n+b' } as const;
  const secrecy = { mask: (text: string) => text, isSecret: () => false };
  const { sections } = sectionsOf([...photos('create', { diff: '+x' }), edit], secrecy);
  expect(sections.slice(0, 3).map(({ label, folded }) => [label, folded])).toEqual([
    ['Changes to /srv/index.html', undefined],
    ['The 4 files that it creates', true],
    ['Content of /srv/photos/a', true],
  ]);
});

test('what was seen afterwards is in the past tense', () => {
  expect(
    pastLines([
      { kind: 'packages', action: 'install', count: 1, names: 'redis' },
      { kind: 'packages', action: 'remove', count: 1, names: 'nodejs' },
      { kind: 'service', action: 'stop', name: 'cups' },
    ]),
  ).toEqual(['installed the package redis', 'removed the package nodejs', 'stopped cups']);
});
