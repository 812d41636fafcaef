/** A command's card, its kept files, its result and its undo, as the assistant and the owner meet them. */
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import { KEPT_MEGABYTES } from '../../main/contract/settings.ts';
import { letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { treeOf } from '../support/files.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
let app: LetIn;
beforeAll(async () => {
  server = await startServer({ sudo: 'nopasswd' });
  app = await letIn(server);
});
afterAll(async () => {
  await app.stop();
  await server.stop();
});

const setLevel = (level) => app.owner('setAccess', { serverId: app.serverId, level, timeLimitMinutes: null });
const undo = ({ headers }, more = {}) => app.call('remote_undo', { change: headers.change, ...more });

async function withSettings(settings) {
  const usual = { serverId: app.serverId, keptMegabytes: KEPT_MEGABYTES, autoRehearse: false };
  await app.owner('setCommandSettings', { ...usual, ...settings });
  onTestFinished(async () => void (await app.owner('setCommandSettings', usual)));
}

/** Forty daily backups, of which 27 are older than 14 days. */
async function backups(bytes = 1000) {
  const { path } = remoteFolder(server);
  await server.run(`cd ${path}; for day in $(seq 2 41); do
    head -c ${bytes} /dev/urandom >shop-$day.sql.gz; touch -d "$day days ago - 1 hour" shop-$day.sql.gz
  done; chown ${server.user}: *`);
  return { path, command: `find ${path} -name '*.gz' -mtime +14 -delete` };
}

describe('at Ask me here', () => {
  beforeEach(() => setLevel('ask_here'));

  test('the card counts and lists what goes, and the undo brings it back', async () => {
    const { path, command } = await backups();
    const before = treeOf(path);
    const done = await app.approving(app.exec(command));
    expect(done.card).toMatchObject({
      effects: [`deletes 27 files, 27.0 kB, in ${path}`],
      undo: { possible: true },
      sources: ['targets'],
    });
    expect(done.card.sections.find(({ folded }) => folded).text.split('\n')).toHaveLength(27);
    expect(done.headers).toMatchObject({ undo: 'full', changed: `deletes 27 files, 27.0 kB, in ${path}` });
    expect(readdirSync(path)).toHaveLength(13);

    const undone = await app.approving(undo(done));
    expect(undone.card.effects).toEqual([expect.stringMatching(/^restores 27 files/)]);
    expect(treeOf(path)).toEqual(before);
    await app.approving(undo(undone));
    expect(readdirSync(path)).toHaveLength(13);
  });

  test('the owner is asked again when the effects have grown, and not for a small drift', async () => {
    const { path, put } = remoteFolder(server);
    const fill = (from, to) => Array.from({ length: to - from }, (_, n) => put(`${from + n}.log`, 'x'));
    fill(0, 5);
    const deleting = app.exec(`rm ${path}/*.log`);
    const first = await app.nextCard();
    fill(5, 20);
    await app.owner('approve', { job: first.job });
    const second = await eventually(async () => {
      const card = await app.nextCard();
      expect(card.askedAgain).toBe(true);
      return card;
    });
    expect([second.effects[0], readdirSync(path).length]).toEqual([expect.stringContaining('20 files'), 20]);
    fill(20, 21);
    const done = await app.approving(deleting);
    expect(done.headers.changed).toContain('21 files');
    await app.approving(undo(done));
    expect(readdirSync(path)).toHaveLength(21);
  });

  test('the owner chooses between the way back and the space, and the result says what was freed', async () => {
    const kept = await app.approving(app.exec((await backups(100_000)).command));
    expect(kept.card.space).toMatchObject({ freeNow: false });
    expect(kept.headers.freed).toMatch(/^0 bytes; 2\.\d+ MB stays in use/);

    const freeing = app.exec((await backups(100_000)).command);
    await app.owner('reviseApproval', { job: (await app.nextCard()).job, freeSpace: true });
    const freed = await app.approving(freeing);
    expect(freed.card).toMatchObject({ undo: { possible: false }, space: { freeNow: true } });
    expect(freed.headers).toMatchObject({ undo: 'none', freed: expect.stringMatching(/^2\.\d+ MB$/) });
    expect(freed.headers.change).toBeUndefined();
  });

  test('past the limit, the card says that there are too many to list, and that none is kept', async () => {
    const { path } = remoteFolder(server);
    await server.run(`cd ${path}; seq ${limits.previewFiles + 1} | xargs touch`);
    const running = app.exec(`find ${path} -type f -delete`);
    const card = await app.nextCard();
    await app.owner('deny', { job: card.job, note: '' });
    expect((await running).headers.refused).toBe('denied');
    expect(card.unknown).toContainEqual(expect.stringContaining('too many to list'));
    expect(card.undo).toMatchObject({ possible: false, text: 'There are too many files to keep.' });
  });

  test('a script is tried on a copy only on request, and what the trial found is kept', async () => {
    const { path, put } = remoteFolder(server);
    put('site.conf', 'port 80\n');
    put('old', 'old');
    put('tidy.sh', 'sed -i s/80/81/ site.conf; rm old; echo once >>runs; echo printed-$((6 * 7))');
    const before = treeOf(path);
    const running = app.exec('sh tidy.sh', { cwd: path, sudo: true });
    const blind = await app.nextCard();
    expect([blind.canRehearse, blind.unknown.length > 0]).toEqual([true, true]);
    await app.owner('reviseApproval', { job: blind.job, rehearse: true });
    const tried = await app.nextCard();
    expect(tried.sources).toEqual(['rehearsal']);
    expect(tried.effects).toEqual(expect.arrayContaining([`changes ${path}/site.conf`]));
    expect(JSON.stringify(tried)).not.toContain('printed-42');
    expect(treeOf(path)).toEqual(before);

    const done = await app.approving(running);
    expect([done.headers.undo, readFileSync(`${path}/runs`, 'utf8')]).toEqual(['partial', 'once\n']);
    await app.approving(undo(done));
    expect(treeOf(path)).toEqual(before);
  });

  test('a command with a warning is never tried, and no trial is automatic without caps', async () => {
    const deny = async (command) => {
      const call = app.exec(command, { sudo: true });
      const card = await app.nextCard();
      await app.owner('deny', { job: card.job, note: '' });
      await call;
      return card;
    };
    await withSettings({ autoRehearse: true });
    const warned = await deny('./absent.sh; cat /etc/shadow');
    expect([warned.warnings.length, warned.canRehearse, warned.sources]).toEqual([1, undefined, undefined]);
    const uncapped = await deny('./absent.sh');
    expect(uncapped.unknown).toContainEqual(expect.stringContaining('not tried automatically'));
    expect(uncapped.canRehearse).toBe(true);
  });

  test('the card for reading a secret file does not say that it cannot be undone', async () => {
    const { card, headers } = await app.approving(app.exec(`cat ${remoteFolder(server).put('id_rsa', 'x')}`));
    expect([card.warnings.length, card.undo?.possible, headers.changed]).toEqual([1, true, 'nothing']);
  });

  test('the history gives away nothing that a denied preview has read', async () => {
    const { path, put } = remoteFolder(server);
    put('app.conf', 'db_password = Hunter2hunter2\n');
    const call = app.exec(`rev <${path}/app.conf >${path}/copy`);
    const card = await app.nextCard();
    expect(JSON.stringify(card)).toContain('2retnuh2retnuH');
    await app.owner('deny', { job: card.job, note: '' });
    await call;
    const found = async (query) => (await app.call('history_search', { query })).headers.calls;
    await expect.poll(() => found('rev')).toBe('1');
    expect(await found('2retnuh2retnuH')).toBe('0');
  });
});

describe('at Claude Code confirms', () => {
  beforeEach(() => setLevel('client_confirms'));

  test.each([
    ['as the account', {}, ''],
    ['as root', { sudo: true }, ''],
    ['through a sudo of its own', {}, 'sudo '],
    ['detached', { detach: true }, ''],
  ])('a chain of file commands is undone in full, %s', async (_, more, sudo) => {
    const { path, put } = remoteFolder(server);
    put('site/index.php', 'old\n');
    put('site/cache/a', 'a');
    const before = treeOf(path);
    const command = `cd ${path} && ${sudo}cp -a site site.bak && ${sudo}sed -i s/old/new/ site/index.php &&
      ${sudo}rm -rf site/cache/* && ${sudo}mkdir -p site/logs && ${sudo}chmod 700 site && echo ok >site/logs/../done`;
    const done = await app.exec(command.replace(/ && echo.*/, sudo ? '' : '$&'), more);
    expect(done.headers, done.text).toMatchObject({ exit_code: '0', undo: 'full' });
    expect((await undo(done)).headers.undid).toBe(done.headers.change);
    expect(treeOf(path)).toEqual(before);
  });

  test('a command that fails halfway reports and undoes only what it did', async () => {
    const { path, put } = remoteFolder(server);
    put('a', 'a');
    put('b', 'b');
    const before = treeOf(path);
    const done = await app.exec('rm a && sh -c "exit \\$((RANDOM * 0 + 3))" && rm b', { cwd: path });
    expect(done.headers).toMatchObject({ exit_code: '3', changed: `deletes ${path}/a (1 byte)` });
    await undo(done);
    expect(treeOf(path)).toEqual(before);
  });

  test.each([
    ['sed -i s/80/81/ conf && chmod 600 conf', 'chmod 644 conf', 'replace'],
    ['cp conf old && sed -i s/80/81/ conf', 'mv old conf', 'stop'],
  ])('later work comes back when an undo command is undone: %s', async (command, reverse, on_conflict) => {
    const { path, put } = remoteFolder(server);
    put('conf', 'port 80\n');
    const before = treeOf(path);
    const done = await app.exec(command, { cwd: path, undo: reverse });
    put('conf', 'later work\n');
    const later = treeOf(path);
    const undone = await undo(done, { on_conflict });
    expect(treeOf(path)).toEqual(before);
    await undo(undone);
    expect(treeOf(path)).toEqual(later);
  });

  test('a moved file is copied too when an unknown step follows, or the result says that it is not', async () => {
    const { path, put } = remoteFolder(server);
    put('big', 'x'.repeat(2_000_000));
    const before = treeOf(path);
    const command = `mv big old && perl -e 'unlink q(old)'`;
    await undo(await app.exec(command, { cwd: path }));
    expect(treeOf(path)).toEqual(before);
    await withSettings({ keptMegabytes: 1 });
    const { headers } = await app.exec('mv big old && perl -e 1', { cwd: path });
    expect(headers).toMatchObject({ undo: 'partial', stays: expect.stringContaining('cannot be copied') });
  });

  test('a command that may be repeated claims no full undo, since it may pick other files', async () => {
    const { path, put } = remoteFolder(server);
    for (const name of ['a', 'b']) put(name, name);
    const retry = { attempts: 2, backoff_s: 0 };
    const { headers } = await app.exec('ls | head -n 1 | xargs rm; false', { cwd: path, retry });
    expect([readdirSync(path), headers.undo]).toEqual([[], 'partial']);
  });

  test('the undo of a command that was known only in part says that the rest stays', async () => {
    const { path, put } = remoteFolder(server);
    for (const name of ['a', 'b']) put(name, name);
    const undone = await undo(await app.exec(`rm a; perl -e 'unlink "b"'`, { cwd: path }));
    expect(readdirSync(path)).toEqual(['a']);
    expect(undone.body).toContain('Whatever else the command did is not known, and stays.');
  });

  test('the files that perl edits in place are kept', async () => {
    const { path, put } = remoteFolder(server);
    put('conf', 'port 80\n');
    const before = treeOf(path);
    const done = await app.exec('perl -pi -e s/80/81/ conf', { cwd: path });
    expect(done.headers).toMatchObject({ undo: 'partial', changed: `changes ${path}/conf` });
    await undo(done);
    expect(treeOf(path)).toEqual(before);
  });

  test('what cannot be kept needs the owner, and an unknown command never claims a full undo', async () => {
    await withSettings({ keptMegabytes: 1 });
    const { card, headers } = await app.approving(app.exec((await backups(100_000)).command));
    expect([card.warnings, card.undo.possible]).toEqual([[expect.stringContaining('lost for good')], false]);
    expect(headers.undo).toBe('none');

    const { path, put } = remoteFolder(server);
    put('a', 'a');
    expect((await app.exec(`perl -e 'unlink "a"'`, { cwd: path })).headers.undo).toBe('none');
  });

  test('if the keeping fails, nothing runs', async () => {
    const file = remoteFolder(server).put('a', 'a');
    const kept = `${server.home}/.gatehouse`;
    await server.run(`mv ${kept} ${kept}.aside; touch ${kept}`);
    onTestFinished(async () => void (await server.run(`rm ${kept}; mv ${kept}.aside ${kept}`)));
    const call = app.exec(`rm ${file}`);
    const answer = await Promise.race([call, app.nextCard()]);
    if ('warnings' in answer) await app.owner('deny', { job: answer.job, note: '' });
    expect([(await call).isError, existsSync(file)]).toEqual([true, true]);
  });

  test('each command of a recipe is previewed on its one card, kept, and rolled back', async () => {
    const { path, put } = remoteFolder(server);
    put('a.log', 'a');
    const before = treeOf(path);
    const steps = [{ command: `rm ${path}/*.log` }, { command: `mkdir ${path}/new` }];
    await app.call('recipe_save', { name: 'tidy', steps });
    const request = { name: 'tidy', version: 1, serverIds: [app.serverId], values: {} };
    const expected = {
      effects: [`deletes ${path}/a.log (1 byte)`, `creates the folder ${path}/new`],
      undo: { possible: true },
    };
    expect(await app.owner('previewRecipeRun', request)).toMatchObject(expected);
    const { task } = (await app.call('task_update', { goal: 'Tidy up' })).headers;
    expect((await app.approving(app.call('recipe_run', { name: 'tidy' }))).card).toMatchObject(expected);
    expect((await app.call('remote_undo', { task })).headers.succeeded).toBe('yes');
    expect(treeOf(path)).toEqual(before);
  });
});

describe('dry_run', () => {
  beforeEach(() => setLevel('look_only'));
  const dryRun = (command, more = {}) => app.exec(command, { dry_run: true, ...more });

  test('gives the prediction with its diff, needs no card even at Look only, and changes nothing', async () => {
    const { path, put } = remoteFolder(server);
    put('app.conf', 'workers 2\n');
    put('old', 'old');
    const before = treeOf(path);
    const { headers, body } = await dryRun('sed -i s/rs.2/rs\\ 4/ app.conf && rm old', { cwd: path });
    expect(headers).toMatchObject({ dry_run: 'yes', undo: 'full' });
    expect(body).toContain(`- deletes ${path}/old (3 bytes)\n- changes ${path}/app.conf`);
    expect(body).toContain('-workers 2\n+workers 4');
    expect((await dryRun('./deploy.sh', { cwd: path })).body).toContain('Not known');
    expect(treeOf(path)).toEqual(before);
  });

  test('shows no password of a configuration in another form, and still names an edit', async () => {
    const { path, put } = remoteFolder(server);
    put('app.conf', 'db_password = hunter2hunter2\n');
    const edit = await dryRun('sed -i y/hunter/HUNTER/ app.conf', { cwd: path });
    expect([edit.headers.undo, edit.body]).toEqual([
      'full',
      expect.stringContaining(`changes ${path}/app.conf`),
    ]);
    const named = await dryRun('touch "$(cut -d " " -f 3 app.conf | tr a-z A-Z)"', { cwd: path });
    expect(edit.text + named.text).not.toMatch(/hunter2/i);
  });

  test('tells nothing of what a secret file holds, by whatever name it is reached', async () => {
    const { path, put } = remoteFolder(server);
    symlinkSync('.ssh/id_ed25519', `${path}/notes`);
    for (const command of [
      'cp notes copy',
      'cat note? >copy',
      'sed -i /^alpha/d notes',
      'sed -i /^alpha/d .ss?/*',
      'sed s/a/b/ <notes | tee copy',
      'grep -rl alpha . | xargs rm',
      'grep -q alpha notes && touch copy',
    ]) {
      const answers = [];
      for (const content of ['alpha-key\n', 'omega-key\n']) {
        rmSync(`${path}/.ssh`, { recursive: true, force: true });
        put('.ssh/id_ed25519', content);
        answers.push((await dryRun(command, { cwd: path })).body);
      }
      expect(answers[0], command).toBe(answers[1]);
    }
  });
});

test('on several servers the card has the effects of each, and each can be undone', async () => {
  await setLevel('ask_here');
  const serverId = await app.addServer(server, { name: 'as-root', user: 'root' });
  await app.trust(serverId);
  await app.owner('setLetIn', { serverId, on: true });
  await app.assistant.acceptRules('as-root');
  onTestFinished(async () => void (await app.owner('setLetIn', { serverId, on: false })));
  await server.run(
    `echo 12 >/root/several.log; cd ${server.home}; echo 1 >several.log; chown ${server.user}: several.log`,
  );
  const done = await app.approving(app.exec('rm ~/several.log', { server: ['shop', 'as-root'] }));
  expect(done.card.effects).toEqual([
    `deletes ${server.home}/several.log (2 bytes), on shop`,
    'deletes /root/several.log (3 bytes), on as-root',
  ]);
  expect(done.headers).toMatchObject({ succeeded: '2', undo: 'full' });
  for (const [change] of done.body.matchAll(/\bc\d+/g)) await app.approving(undo({ headers: { change } }));
  expect((await server.run(`cat /root/several.log ${server.home}/several.log`)).stdout).toBe('12\n1\n');
});
