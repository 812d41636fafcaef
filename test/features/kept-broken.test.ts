/** A command's kept files, through the MCP client, when the link, the engine or the disk fails. */
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { killableGatehouse } from '../support/engine-child.ts';
import { letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { treeOf } from '../support/files.ts';
import { startRelay, type Relay } from '../support/relay.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
let relay: Relay;
let signs: string;

async function onServer(script: string): Promise<string> {
  const { code, stdout, stderr } = await server.run(`set -e\n${script}`);
  expect(code, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  server = await startServer({ sudo: 'nopasswd' });
  relay = await startRelay(server.port);
  signs = remoteFolder(server).path;
  // The server's cp and mv wait, once, where their call matches the pattern in the file `pause`.
  await onServer(`mkdir -p /usr/local/bin
for name in cp mv; do cat >/usr/local/bin/$name <<END; chmod 755 /usr/local/bin/$name; done
#!/bin/sh
if [ -e ${signs}/pause ]; then case "$name \\$*" in \\$(cat ${signs}/pause))
  /bin/mv ${signs}/pause ${signs}/paused; while [ -e ${signs}/paused ]; do sleep 0.02; done
esac; fi
exec /bin/$name "\\$@"
END`);
});
afterAll(async () => {
  await relay.stop();
  await server.stop();
});

const MOMENTS = [
  { moment: 'the keeping', during: 'command', pause: 'cp -a *' },
  { moment: 'the command', during: 'command', pause: 'mv c moved' },
  { moment: 'the comparison', during: 'command', pause: 'mv after.new *' },
  { moment: "the undo's own keeping", during: 'undo', pause: 'cp -a *' },
  { moment: 'the putting back', during: 'undo', pause: 'mv -f *' },
  { moment: "the undo's own comparison", during: 'undo', pause: 'mv after.new *' },
] as const;

describe.each(['a cut link', 'a killed engine'])('%s loses nothing', (failure) => {
  let app: Awaited<ReturnType<typeof killableGatehouse>>;
  let engine: Awaited<ReturnType<typeof app.start>>;
  beforeAll(async () => {
    app = await killableGatehouse(server, relay.port);
    engine = await app.start();
  });
  afterAll(() => app.stop());

  const changes = async () =>
    (await engine.owner('listChanges', { serverId: app.serverId, before: null, limit: 50 })).map(
      ({ id }) => id,
    );

  // An engine takes a while to start, and the undo's own keeping and comparison are those of any command.
  const moments = MOMENTS.filter(({ moment }) => failure === 'a cut link' || !moment.includes('own'));

  test.each(moments)('during $moment', async ({ moment, during, pause }) => {
    const { path, put } = remoteFolder(server);
    for (const name of ['a', 'b', 'c']) put(name, `old ${name}`);
    const [before, earlier] = [treeOf(path), await changes()];
    const run = () =>
      app.call('remote_exec', { command: 'rm a && sed -i s/old/new/ b && mv c moved', cwd: path });
    const done = during === 'undo' ? await run() : undefined;
    if (done) expect(done.headers.undo, done.text).toBe('full');

    writeFileSync(`${signs}/pause`, pause);
    onTestFinished(() => ['pause', 'paused'].forEach((sign) => rmSync(`${signs}/${sign}`, { force: true })));
    const call = done ? app.call('remote_undo', { change: done.headers.change }) : run();
    await eventually(() => expect(existsSync(`${signs}/paused`)).toBe(true));
    if (failure === 'a killed engine') await engine.kill();
    relay.cut();
    const answer = await call;
    rmSync(`${signs}/paused`);
    if (failure === 'a killed engine') engine = await app.start();
    // Only a comparison comes after the work is known to be done.
    if (!moment.includes('comparison')) expect(answer.headers.status, answer.text).not.toBe('done');
    expect(answer.headers.undo, answer.text).not.toBe('full');
    await eventually(() => expect(server.processes().join('\n')).not.toMatch(/bin\/(cp|mv)/));

    if (moment === 'the keeping') return expect(treeOf(path)).toEqual(before);
    const change = (await changes()).findLast((id) => !earlier.includes(id));
    if (moment === 'the command') {
      // Gatehouse did not see the end, so the owner has to answer.
      const undoing = app.call('remote_undo', { change, on_conflict: 'replace' });
      const { job } = await eventually(
        async () => (await engine.owner('state', {})).approvals[0] ?? expect.fail(),
      );
      await engine.owner('approve', { job });
      expect((await undoing).text).toMatch(/Undone/);
    } else await app.call('remote_undo', { change });
    // An undo that was cut may still be at work on the server.
    await eventually(() => expect(treeOf(path)).toEqual(before));
  });
});

describe('on a real server', () => {
  let app: LetIn;
  beforeAll(async () => void (app = await letIn(server)));
  afterAll(() => app.stop());

  const undo = ({ headers }: { headers: Record<string, string | undefined> }) =>
    app.call('remote_undo', { change: headers.change });

  test('a crontab comes back, and so does the lack of one', async () => {
    const first = await app.exec(`echo '# first' | crontab -`);
    const second = await app.exec(`echo '# second' | sudo crontab -u ${server.user} -`);
    expect([first.headers.undo, second.headers.undo], second.text).toEqual(['full', 'full']);
    await undo(second);
    expect(await onServer(`crontab -u ${server.user} -l`)).toBe('# first\n');
    await undo(first);
    expect((await server.run(`crontab -u ${server.user} -l`)).stderr).toMatch(/no crontab/);
  });

  test("a plain account is not promised another's ownership", async () => {
    const { path } = remoteFolder(server);
    writeFileSync(`${path}/of-root`, 'text');
    const done = await app.exec(`rm -f ${path}/of-root`);
    expect(done.headers, done.text).toMatchObject({
      undo: 'partial',
      stays: expect.stringMatching(/same owner/) as string,
    });
    expect((await undo(done)).text).toMatch(/under another owner/);
    expect(treeOf(path)).toEqual({ 'of-root': 'text' });
  });

  test('an undo whose files were emptied says so', async () => {
    const done = await app.exec(`rm ${remoteFolder(server).put('a', 'text')}`);
    await app.owner('emptyKept', { serverId: app.serverId });
    const { headers, text } = await undo(done);
    expect(headers.refused, text).toBe('not_found');
    expect(text).toMatch(/emptied/);
  });

  test('the keeping does not fill a disk, and the owner is asked instead', async () => {
    const [disk, own] = [await server.smallDisk(4 * 1024 * 1024), `${server.home}/.gatehouse`];
    await onServer(`mkdir -p ${own}; mount --bind ${disk} ${own}`);
    onTestFinished(async () => void (await onServer(`umount -l ${own}`)));
    const { path, put } = remoteFolder(server);
    const [fits, large] = [put('fits', 'a'.repeat(1_500_000)), put('large', 'b'.repeat(1_500_000))];

    const first = await app.exec(`rm ${fits}`);
    expect(first.headers.undo, first.text).toBe('full');
    const second = await app.approving(app.exec(`rm ${large}`));
    expect(JSON.stringify(second.card)).toMatch(/too little free space/);
    expect(second.headers, second.text).toMatchObject({ undo: 'none', freed: '1.5 MB' });

    await onServer(`cat /dev/zero >${disk}/filler 2>/dev/null || :`);
    expect((await undo(first)).text).toMatch(/Undone/);
    expect(treeOf(path)).toEqual({ fits: 'a'.repeat(1_500_000) });
  });
});
