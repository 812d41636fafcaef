/** A sample of what `npm run test:userlands` runs in full. */
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fileWorld, modeOf, textOf, treeOf } from '../support/files.ts';

describe.each([
  ['bsdtar', 'openssh10', 'tar --version', /^bsdtar/],
  ['uutils', 'openssh', 'stat --version', /^stat (\(uutils|\d)/],
] as const)('with %s under %s', (userland, daemon, command, version) => {
  const world = fileWorld({ userland, daemon });
  const { done } = world;

  test('a file is edited, a folder goes up and comes down, and both changes are undone', async () => {
    expect((await done('remote_exec', { command })).body).toMatch(version);
    const { path, put } = world.remote();
    const file = put('site/conf', 'port=80\n', 0o640);
    const before = treeOf(path);

    const edited = await done('remote_edit', { path: file, old_text: '80', new_text: '443' });
    expect([textOf(file), modeOf(file)]).toEqual(['port=443\n', '640']);

    const local = world.local({ conf: 'new', 'bin/run': '#!/bin/sh', 'größe 1': Buffer.from([0, 255]) });
    chmodSync(join(local, 'bin/run'), 0o755);
    const remote_path = join(path, 'site');
    const saved = await done('remote_save', { remote_path, local_path: local });
    const local_path = join(world.local(), 'down');
    await done('remote_load', { remote_path, local_path });
    expect([treeOf(local_path), modeOf(join(remote_path, 'bin/run'))]).toEqual([treeOf(local), '755']);

    for (const { headers } of [saved, edited]) await done('remote_undo', { change: headers.change });
    expect([treeOf(path), modeOf(file)]).toEqual([before, '640']);
  });
});
