/** Faults in an upload that is large enough to be kept, replaced and restored a folder at a time. */
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { expectRefusal, treeOf } from '../support/files.ts';
import { startRelay, type Relay } from '../support/relay.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

describe.each(['bash', 'busybox'] as const)('with %s', (shell) => {
  let server: TestServer;
  let relay: Relay;
  let app: LetIn;
  beforeAll(async () => {
    server = await startServer({ shell });
    relay = await startRelay(server.port);
    app = await letIn(server, { port: relay.port });
  });
  afterAll(async () => {
    await app.stop();
    await relay.stop();
    await server.stop();
  });

  async function run(script: string) {
    const { code, stdout, stderr } = await server.run(script);
    expect(code, stderr).toBe(0);
    return stdout;
  }

  /** 260 files in the folders `a` and `b` on both sides. `prepare` runs as root in the server's folder. */
  async function deployment(prepare = ':', more: Record<string, string> = {}) {
    const remote_path = remoteFolder(server).path;
    const local_path = join(app.folder, remote_path);
    const names = Array.from({ length: 260 }, (_, index) => `${index < 130 ? 'a' : 'b'}/${index}`);
    for (const [name, text] of [...names.map((name) => [name, 'new']), ...Object.entries(more)] as const) {
      mkdirSync(dirname(join(local_path, name!)), { recursive: true });
      writeFileSync(join(local_path, name!), text!);
    }
    await run(`cd ${remote_path} && mkdir a b && for name in ${names.join(' ')}; do echo $name >$name; done &&
      chown -R ${server.uid}:${server.gid} . && ${prepare}`);
    const state = async () => [
      treeOf(server.inside(remote_path)),
      await run(
        `cd ${remote_path} && find . ! -type d -exec stat -c '%n %f %u:%g %h' {} + | sort; find . -type d -exec stat -c '%n %f %u:%g' {} + | sort`,
      ),
    ];
    return { args: { remote_path, local_path, if_exists: 'replace' }, state, before: await state() };
  }

  test('as root, links, modes and owners come back from an undo, from its undo and from restore.sh', async () => {
    const odd = ['a/-t', "a/it's $(x) *", 'b/line\nbreak', 'b/back\\slash', 'b/ é '];
    const { args, state, before } = await deployment(
      `chown 12:34 a/1 a/2 && chmod 4755 a/1 a/2 && chmod 2750 a/3 && chmod 0 a/4 a/5 && chmod 444 b/200 b/201 &&
      rm b/131 && ln b/130 b/131 && echo gone >b/gone && ln b/gone b/gone2 && ln a/6 a/twin && ln -s a current &&
      rm a/7 && ln -s 8 a/7 && rm a/9 && mkdir a/9 && echo in >a/9/x && echo in >a/9/y && echo f >c &&
      mkdir -m 2750 old && echo 1 >old/1 && echo 2 >old/2 && chown -R 12:34 old`,
      { ...Object.fromEntries(odd.map((name) => [name, 'odd'])), 'c/1': '', 'c/2': '' },
    );
    const done = async (tool: string, given: object) => {
      const answer = await app.call(tool, given);
      expect(answer.headers.status, answer.text).toBe('done');
      return answer.headers.change;
    };
    const upload = await done('remote_save', { ...args, sudo: true });
    const after = await state();
    expect(after[0]).toEqual(treeOf(args.local_path));
    expect(after[1]).toMatch(/a\/1 89ed 12:34 1[^]*a\/4 8000[^]*b\/131 81a4 \S+ 2/);
    const undo = await done('remote_undo', { change: upload });
    expect(await state()).toEqual(before);
    await done('remote_undo', { change: undo });
    expect(await state()).toEqual(after);
    await run('sh "$(ls -dt /root/.gatehouse/backups/* | head -n 1)/restore.sh"');
    expect(await state()).toEqual(before);
  });

  test('a disk that fills up after the first folder leaves every file as it was', async () => {
    const { args, state, before } = await deployment(
      `mkdir z && mount -t tmpfs -o size=16k,uid=${server.uid} disk z && echo 1 >z/1 && echo 2 >z/2 && chown ${server.uid}:${server.gid} z/*`,
      { 'z/1': 'small', 'z/2': 'x'.repeat(40_000) },
    );
    expectRefusal(await app.call('remote_save', args), 'file_failed', /Nothing was changed.*disk is full/);
    expect(await state()).toEqual(before);
  });

  if (shell === 'busybox') return;

  test.each(['stop', 'cut'])('a %s between two folders puts the first one back', async (fault) => {
    const { args, state, before } = await deployment('cp -p a/0 gone', { 'a/added': '' });
    const [halfway, go] = ['halfway', 'go'].map((name) => join(remoteFolder(server).path, name)) as [
      string,
      string,
    ];
    const pause = `case "$*" in *'/b/.gatehouse-'*) : >${halfway}; until [ -e ${go} ]; do sleep 0.05; done ;; esac`;
    const wrapper = server.inside('/usr/local/bin/mv');
    mkdirSync(dirname(wrapper), { recursive: true });
    writeFileSync(wrapper, `#!/bin/sh\n${pause}\nexec /usr/bin/mv "$@"\n`, { mode: 0o755 });
    const { job } = (await app.call('remote_save', { ...args, check: 'true', wait_s: 0 })).headers;
    await eventually(() => expect(existsSync(halfway)).toBe(true));
    expect(treeOf(args.remote_path)).toMatchObject({ 'a/0': 'new', 'b/130': 'b/130\n' });
    const stopping = fault === 'stop' ? app.owner('stopJob', { job: job! }) : relay.cut();
    writeFileSync(go, '');
    await stopping;
    const { headers, text } = await app.call('job_read', { job, wait_s: 30 });
    expect(headers.status, text).toBe(fault === 'stop' ? 'cancelled' : 'outcome_unknown');
    await eventually(async () => expect(await state()).toEqual(before));
  });
});
