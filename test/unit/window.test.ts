import * as fc from 'fast-check';
import { InfiniteQueryObserver } from '@tanstack/react-query';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sizeInWords } from '../../main/contract/words.ts';
import { childOf, localNameOf, nameOf, parentOf } from '../../renderer/features/files/remote-path.ts';
import { checkDraft, draftOf } from '../../renderer/features/server-form/draft.ts';
import {
  itemsOf,
  listOptions,
  PAGE_SIZE,
  putItem,
  type ListSource,
} from '../../renderer/state/paged-list.ts';
import { queryClient, refetchThrottled } from '../../renderer/state/queries.ts';
import { formatDuration, formatLogin } from '../../renderer/ui/format.ts';
import { hasInvisible, reveal } from '../../renderer/ui/invisible.ts';
import { toBlocks } from '../../renderer/ui/text-blocks.ts';

const SEEDED = { seed: 7, numRuns: 100 };

describe('invisible characters', () => {
  test.each([
    ['\u202e', 'U+202E'],
    ['\u200b\u200b\u200b', 'U+200B ×3'],
    ['\u00a0', 'U+00A0'],
    ['\u3164', 'U+3164'],
    ['\u2028', 'U+2028'],
    ['\u{e0041}', 'U+E0041'],
    ['\ud800', 'U+D800'],
    ['\r', 'CR'],
    ['\u001b', 'ESC'],
  ])('%j is shown as %s', (hidden, name) => {
    expect(reveal(`a${hidden}b`).map(({ text }) => text)).toEqual(['a', name, 'b']);
  });

  test('ordinary text in any script is left alone', () => {
    expect(hasInvisible('ls -l\t/srv\nПривет 你好 שלום é 🙂')).toBe(false);
  });

  test('none is left in what is drawn', () => {
    const property = fc.property(fc.string({ unit: 'binary' }), (text) =>
      reveal(text).every((piece) => !hasInvisible(piece.text)),
    );
    fc.assert(property, SEEDED);
  });
});

describe('long text', () => {
  test('is cut into small blocks that lose nothing and split no character', () => {
    const run = fc.tuple(fc.constantFrom('a', '🙂', '\n', ' '), fc.nat(5000));
    const property = fc.property(fc.array(run, { maxLength: 5 }), (runs) => {
      const text = `${runs.map(([unit, times]) => unit.repeat(times)).join('')}.`;
      const { blocks } = toBlocks(text, false);
      const rows = blocks.flat();
      expect(rows.map((row) => (row.line === null ? '' : '\n') + row.text).join('')).toBe(`\n${text}`);
      expect(rows.every((row) => row.text.isWellFormed())).toBe(true);
      expect(blocks.every((block) => block.map((row) => row.text).join('').length < 7000)).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  test('a changed line that looks like a file heading is coloured as a change', () => {
    const diff = '--- a\n+++ b\n@@ -1,2 +1,2 @@\n same\n--- old\n+++ new\n--- c\n+++ d\n@@ -0,0 +1 @@\n+x\n';
    const tones = toBlocks(diff, true).blocks.flatMap((block) => block.map(({ tone }) => tone[0]));
    expect(tones.join('')).toBe('hhhprahhha');
  });
});

describe('the server form', () => {
  const draft = { ...draftOf(null), name: ' shop ', address: 'example.com', user: 'root' };

  test('leaves an untouched secret out, and sends a forgotten one as empty', () => {
    const { request } = checkDraft({ ...draft, sudoPassword: null }, 'a');
    expect(request).toMatchObject({ form: { name: 'shop', port: 22 }, sudoPassword: '' });
    expect(request).not.toHaveProperty('password');
  });

  test('keeps the spaces in a password, and drops one that was typed before choosing a key', () => {
    expect(checkDraft({ ...draft, password: ' a ' }, null).request?.password).toBe(' a ');
    expect(checkDraft({ ...draft, password: 'a', login: 'key' }, null).request).not.toHaveProperty(
      'password',
    );
  });

  test.each(['0', '65536', '22x', '0x16', '1e3', '-1'])('refuses the port %s', (port) => {
    expect(checkDraft({ ...draft, port }, null).errors).toEqual({
      port: 'The port is a number from 1 to 65535.',
    });
  });
});

describe('a paged history', () => {
  function history(length: number) {
    const stored = Array.from({ length }, (_, index) => ({ id: `j${length - index}`, state: 'old' }));
    const source: ListSource<(typeof stored)[number]> = {
      queryKey: [crypto.randomUUID()],
      async readPage(before) {
        const from = stored.findIndex(({ id }) => id === before) + 1;
        return structuredClone(stored.slice(from, from + PAGE_SIZE));
      },
      idOf: ({ id }) => id,
    };
    const observer = new InfiniteQueryObserver(queryClient, listOptions(source));
    const close = observer.subscribe(() => undefined);
    onTestFinished(close);
    const list = {
      reload: () => void refetchThrottled(source.queryKey),
      loadOlder: () => void observer.fetchNextPage({ cancelRefetch: false }),
      put: (item: (typeof stored)[number]) => putItem(source, item),
    };
    function items() {
      const { data } = observer.getCurrentResult();
      return data ? itemsOf(data, source.idOf) : [];
    }
    return { stored, list, items, close, cached: () => queryClient.getQueryData(source.queryKey) };
  }

  test('shows a change that came during the first read', async () => {
    const { stored, list, items } = history(1);
    stored.unshift({ id: 'j2', state: 'new' });
    list.reload();
    await expect.poll(items).toEqual(stored);
  });

  test('leaves nothing in the cache once it is no longer shown', async () => {
    const { items, close, cached } = history(1);
    await expect.poll(items).toHaveLength(1);
    close();
    await expect.poll(cached).toBeUndefined();
  });

  test('keeps its oldest item when a reload brings newer ones', async () => {
    const { stored, list, items } = history(150);
    await expect.poll(items).toHaveLength(100);
    stored.unshift({ id: 'j151', state: 'new' });
    list.reload();
    await expect.poll(() => items()[0]?.id).toBe('j151');
    expect(items()).toContainEqual({ id: 'j51', state: 'old' });
  });

  test('has no gap after news of an item that was not loaded yet', async () => {
    const { stored, list, items } = history(150);
    list.reload();
    await expect.poll(items).toHaveLength(100);
    await list.put({ id: 'j3', state: 'old' });
    list.loadOlder();
    await expect.poll(items).toEqual(stored);
  });

  test('drops what is gone on a reload, but not what came meanwhile', async () => {
    const { stored, list, items } = history(3);
    list.reload();
    await expect.poll(items).toHaveLength(3);
    stored.splice(1, 1);
    await expect.poll(() => (list.reload(), items())).toEqual(stored);

    const fresh = history(1);
    fresh.list.reload();
    await fresh.list.put({ id: 'j2', state: 'new' });
    await expect.poll(fresh.items).toHaveLength(2);
  });

  test('reads every loaded page again on a reload', async () => {
    const { stored, list, items } = history(150);
    list.reload();
    await expect.poll(items).toHaveLength(100);
    list.loadOlder();
    await expect.poll(items).toHaveLength(150);
    stored.unshift({ id: 'j151', state: 'new' });
    stored[150] = { id: 'j1', state: 'undone' };
    list.reload();
    await expect.poll(items).toEqual(stored);
  });
});

test('paths on a server are joined and split with slashes only', () => {
  expect(['/', '/etc', '/etc/nginx/', '/a/b\nc'].map(parentOf)).toEqual(['/', '/', '/etc', '/a']);
  expect([childOf('/', 'etc'), childOf('/etc', 'a b'), nameOf('/etc/'), nameOf('/')]).toEqual([
    '/etc',
    '/etc/a b',
    'etc',
    '',
  ]);
  expect(['C:\\site\\a.txt', '/home/a\\b'].map(localNameOf)).toEqual(['a.txt', 'a\\b']);
});

test('sizes, durations and logins read plainly', () => {
  expect([0, 999, 1500, 90e6].map(sizeInWords)).toEqual(['0 bytes', '999 bytes', '1.5 kB', '90.0 MB']);
  expect([1999, 2.3e6, 999_999].map(sizeInWords)).toEqual(['2.0 kB', '2.3 MB', '1.0 MB']);
  expect([12, 1500, 61_000, 3_660_000].map(formatDuration)).toEqual([
    '12 ms',
    '1.5 s',
    '1 min 1 s',
    '1 h 1 min',
  ]);
  expect(formatLogin({ user: 'root', address: '::1', port: 2222 })).toBe('root@[::1]:2222');
});
