/** Real packages, accounts and crontabs, changed and taken back through the MCP client. */
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { killableGatehouse } from '../support/engine-child.ts';
import { during, letIn, type LetIn } from '../support/engine.ts';
import { startRelay } from '../support/relay.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';
import { offerPackages, onServer, settingsOf, SHOP_DAEMON } from '../support/system-changes.ts';

let server: TestServer;
let app: LetIn;

const sh = (script: string) => onServer(server, script);
const run = (command: string) => app.approving(app.exec(command, { sudo: true }));
const askUndo = (change: string | undefined, more = {}) => app.call('remote_undo', { change, ...more });
const undo = (change: string | undefined, more = {}) => app.approving(askUndo(change, more));
const isRunning = () => server.processes().some((line) => line.includes('sleep 7000'));
const installed = async () =>
  (await sh(`dpkg-query -W -f '\${Package}=\${Version} \${db:Status-Status}\\n'`)).match(
    /^(?!dpkg)\S+(?= installed)/gm,
  ) ?? [];
const purgeAtEnd = (names: string) => onTestFinished(async () => void (await sh(`dpkg --purge ${names}`)));

beforeAll(async () => {
  server = await startServer({ sudo: 'nopasswd' });
  await offerPackages(server, [
    SHOP_DAEMON,
    { name: 'shop-common' },
    { name: 'shop-tools', depends: 'shop-common' },
    { name: 'theme', files: { 'etc/theme.conf': 'light' } },
    { name: 'theme', version: '2.0', files: { 'etc/theme.conf': 'dark' } },
  ]);
  app = await letIn(server, {}, 'ask_here');
});
afterAll(async () => {
  await app.stop();
  await server.stop();
});

describe('packages', () => {
  it("shows apt's simulation, lists what an installation did, and takes it back", async () => {
    const before = await settingsOf(server);
    const { card, headers } = await run('DEBIAN_FRONTEND=noninteractive apt-get install -y shopd');
    expect(card.sources).toContain('package_manager');
    expect(card.effects).toContain('installs 2 packages: shop-common, shopd');
    expect(headers).toMatchObject({ exit_code: '0', undo: 'partial' });
    expect(headers.changed).toContain('installs 2 packages: shop-common, shopd; starts shopd');
    const differing = (await settingsOf(server)).filter((line) => !before.includes(line));
    const paths = new Set(differing.map((line) => /\/etc\/[^' ]+/.exec(line)?.[0]));
    expect(headers.noticed?.split(', ')).toEqual([...paths].sort());
    expect(headers.stays).toContain('The home folder of the account shopd, /var/lib/shopd, stays.');
    expect(isRunning()).toBe(true);

    await sh('echo order >/var/lib/shopd/orders');
    const undone = await undo(headers.change);
    expect(undone.card.effects).toEqual(
      expect.arrayContaining(['stops shopd', 'removes 2 packages: shop-common, shopd']),
    );
    expect(undone.body).toMatch(/^Undone\.\n[^]*\/var\/lib\/shopd, stays/);
    expect(await installed()).toEqual([]);
    expect(isRunning()).toBe(false);
    expect(await settingsOf(server)).toEqual(before);
    expect(await sh('cat /var/lib/shopd/orders')).toBe('order\n');

    // dpkg has not taken the missing settings for the owner's wish.
    purgeAtEnd('shopd shop-common');
    await sh('apt-get install -y shopd');
    await sh('test -f /etc/shopd/shopd.conf -a -L /etc/systemd/system/multi-user.target.wants/shopd.service');

    await undo((await run('service shopd stop')).headers.change);
    await eventually(() => expect(isRunning()).toBe(true));
    await sh('/etc/init.d/shopd stop');
  });

  it('takes back an upgrade, and that undo too', async () => {
    purgeAtEnd('theme');
    await sh('dpkg -i /srv/packages/theme_1.0.deb');
    const { card, headers } = await run('apt-get -y upgrade');
    expect(card.sections.map(({ text }) => text)).toContain('theme 1.0 → 2.0');
    const undone = await undo(headers.change);
    expect([await installed(), await sh('cat /etc/theme.conf')]).toEqual([['theme=1.0'], 'light\n']);
    await undo(undone.headers.change);
    expect([await installed(), await sh('cat /etc/theme.conf')]).toEqual([['theme=2.0'], 'dark\n']);
  });

  it('never removes a package that came later, nor one that it needs', async () => {
    purgeAtEnd('shop-tools shop-common');
    const { headers } = await run('dpkg -i /srv/packages/shop-common_1.0.deb; useradd keeper');
    await sh('dpkg -i /srv/packages/shop-tools_1.0.deb');
    const refused = await askUndo(headers.change);
    expect(refused.headers).toMatchObject({ refused: 'conflict', conflicts: '1' });
    expect(refused.text).toContain('would also remove or change shop-tools');
    await sh('id keeper');

    const { body } = await undo(headers.change, { on_conflict: 'replace' });
    expect(body).toContain('These packages stay installed');
    expect(await installed()).toEqual(['shop-common=1.0', 'shop-tools=1.0']);
    expect(await sh('cat /etc/passwd')).not.toContain('keeper');
  });

  it.each([
    'sudo apt-get update && sudo DEBIAN_FRONTEND=noninteractive apt-get install -y theme',
    'export DEBIAN_FRONTEND=noninteractive; sudo -E apt install -yqq theme 2>&1 | tail -5',
    'sudo env DEBIAN_FRONTEND=noninteractive apt-get -y install theme >/dev/null',
    'cd /srv/packages && sudo dpkg -i theme_1.0.deb',
  ])('simulates %s', async (command) => {
    expect((await app.exec(command, { dry_run: true })).body).toMatch(/Packages to install\ntheme \d/);
  });

  it('runs no hook, option or name for a preview', async () => {
    onTestFinished(async () => void (await sh('rm /etc/apt/apt.conf.d/hooks')));
    const hooks = [
      'AptCli::Hooks::Install',
      'APT::Install::Pre-Invoke',
      'APT::Install::Post-Invoke-Success',
      'DPkg::Pre-Invoke',
      'DPkg::Pre-Install-Pkgs',
    ];
    await sh(
      `mkdir /run/ran; printf '%s { "touch /run/ran/hook"; };\\n' ${hooks.join(' ')} >/etc/apt/apt.conf.d/hooks`,
    );
    const preview = async (command: string) => (await app.exec(command, { sudo: true, dry_run: true })).text;
    expect(
      await preview('apt-get install -y -o Dpkg::Options::=--force-confold /srv/packages/theme_1.0.deb'),
    ).toContain('installs the package theme');
    await preview(`apt-get install -o 'APT::Install::Pre-Invoke::=touch /run/ran/option' theme`);
    await preview(`apt-get install './$(touch /run/ran/name).deb'`);
    await preview(`dpkg -i '";touch /run/ran/name;".deb'`);
    expect(await sh('ls /run/ran')).toBe('');
    expect(await sh('apt-get --simulate install theme >/dev/null || :; ls /run/ran')).toBe('hook\n');
  });
});

describe('accounts, settings and crontabs', () => {
  it('takes back useradd, and keeps the secret files out of the result and the history', async () => {
    const before = await settingsOf(server);
    await sh(
      `printf '%s\\n' "useradd -m -p Zq7marker alice; echo Zq7marker >/etc/ssl/shop.key" >/srv/add.sh`,
    );
    const done = await run('sh /srv/add.sh');
    expect(done.headers.undo).toBe('partial');
    expect(done.headers.noticed).toMatch(/\/etc\/passwd,.*\/etc\/shadow,.*\/etc\/ssl\/shop\.key/);
    expect(done.headers.stays).toContain('/home/alice, stays');
    const undone = await undo(done.headers.change);
    expect(await settingsOf(server)).toEqual(before);
    const history = await Promise.all(
      [done, undone].map(({ headers }) => app.owner('readCall', { job: headers.job! })),
    );
    const recorded = JSON.stringify([history, done.text, undone.text]);
    expect(recorded).toContain('Changes to /etc/passwd');
    expect(recorded).not.toMatch(/Zq7marker|Changes to \/etc\/g?shadow/);
  });

  it("takes back a script, shows another's work in its time, and refuses what changed later", async () => {
    await sh(`echo '@daily true' | crontab -u deploy -; cat >/srv/tune.sh <<'END'
sed -i s/Debian/Shop/ /etc/issue; rm -r /etc/skel; ln -s issue /etc/banner
echo '@hourly true' | crontab -u deploy -; echo '@hourly true' | crontab -
touch /run/begun; until [ -e /etc/neighbour ]; do sleep 0.02; done
END`);
    const before = await settingsOf(server);
    const running = run('sh /srv/tune.sh');
    await eventually(() => sh('test -e /run/begun; touch /etc/neighbour'));
    const { headers } = await running;
    expect(headers.noticed).toMatch(/\/etc\/neighbour.*crontabs\/deploy.*crontabs\/root$/);
    expect(headers.changed).toContain('may not have made all these changes itself');

    await sh('echo later >>/etc/issue');
    expect((await askUndo(headers.change)).headers).toMatchObject({ refused: 'conflict', conflicts: '1' });
    const { card } = await undo(headers.change, { on_conflict: 'replace' });
    expect(JSON.stringify(card)).toContain('/etc/neighbour');
    expect(await settingsOf(server)).toEqual(before);
    await eventually(async () => expect(await sh('ls /root/.gatehouse/system/watches')).toBe(''));
  });

  it("leaves another's work alone when the command is fully known", async () => {
    await sh('mkfifo /run/turn');
    const running = run('echo a >/etc/known; cat /run/turn');
    await sh('{ touch /etc/beside; echo; } >/run/turn');
    const { headers } = await running;
    expect(headers.undo).toBe('full');
    expect(headers.changed).toContain('something else, which creates /etc/beside');
    expect(await sh('ls /root/.gatehouse/system/watches')).toBe('');
    await undo(headers.change);
    await sh('test -e /etc/beside -a ! -e /etc/known');
  });

  it('counts the copy of /etc with the kept files, and empties it', async () => {
    const { serverId } = app;
    const ofRoot = async () =>
      (await app.owner('measureKept', { serverId, mayAsk: false })).find(({ account }) => account === 'root');
    await run(`sh -c 'useradd counted'`);
    expect(await ofRoot()).toEqual({
      account: 'root',
      bytes: expect.toSatisfy((bytes: number) => bytes > 500_000) as number,
    });
    await eventually(async () => expect(await sh('ls /root/.gatehouse/system/watches')).toBe(''));
    await app.owner('emptyKept', { serverId });
    expect(await sh('find /root/.gatehouse/system -type f')).toBe('');
  });
});

it('compares late after a cut link, and says so if the earlier state is gone', async () => {
  const relay = await during(startRelay(server.port));
  const cut = await during(letIn(server, { port: relay.port }));
  await sh(`echo 'useradd $1; touch /run/$1; while [ -e /run/$1 ]; do sleep 0.02; done' >/srv/slow.sh`);
  async function interrupted(account: string) {
    const call = cut.exec(`sh /srv/slow.sh ${account}`, { sudo: true });
    await eventually(() => sh(`test -e /run/${account}`));
    relay.cut();
    await sh(`rm /run/${account}`);
    const { headers } = await call;
    expect(headers.status).toBe('outcome_unknown');
    return { change: headers.change };
  }
  const before = await settingsOf(server);
  await cut.approving(cut.call('remote_undo', await interrupted('bob')));
  expect(await settingsOf(server)).toEqual(before);

  const second = await interrupted('carol');
  await sh('rm -r /root/.gatehouse/system');
  expect((await cut.call('remote_undo', second)).headers.refused).toBe('not_found');
});

it('compares late after a killed engine, asks the owner, and takes only the foreseen packages for its own', async () => {
  purgeAtEnd('shop-common theme');
  const killable = await during(killableGatehouse(server));
  const first = await killable.start();
  await sh(`echo 'touch /run/installed; while [ -e /run/installed ]; do sleep 0.02; done' >/srv/wait.sh`);
  const command = 'apt-get install -y theme && sh /srv/wait.sh';
  const lost = killable.call('remote_exec', { command, sudo: true });
  await eventually(() => sh('test -e /run/installed'));
  await first.kill();
  await lost;
  await sh('rm /run/installed; dpkg -i /srv/packages/shop-common_1.0.deb');

  const { owner } = await killable.start();
  const refused = await killable.call('remote_undo', { change: 'c1' });
  expect(refused.text).toContain("may be somebody else's work, and are left as they are: shop-common.");
  const undoing = killable.call('remote_undo', { change: 'c1', on_conflict: 'replace' });
  const card = await eventually(async () => {
    const { approvals } = await owner('state', {});
    expect(approvals).toHaveLength(1);
    return approvals[0]!;
  });
  expect(card.warnings.join()).toContain('did not see how');
  await owner('approve', { job: card.job });
  expect((await undoing).headers).toMatchObject({ status: 'done', undid: 'c1' });
  expect(await installed()).toEqual(['shop-common=1.0']);
  await sh('test ! -e /etc/theme.conf');
});
