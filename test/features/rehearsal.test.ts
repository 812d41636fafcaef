/** Every command here would be harmless if the sandbox leaked: it touches only what the test has made. */
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import type { Command } from '../../main/engine/core/processes/command-script.ts';
import type { Forecast } from '../../main/engine/features/commands/forecast.ts';
import {
  mayRehearse,
  rehearse,
  type RehearsalOptions,
} from '../../main/engine/features/commands/rehearsal/index.ts';
import type { HeldShell, ScriptRunner } from '../../main/engine/platform/shell/script-runner.ts';
import { rootShell } from '../support/root-shell.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
let runner: HeldShell;

const connect = (signal?: AbortSignal) => rootShell(server, signal);

async function onServer(script: string): Promise<string> {
  const { code, stdout, stderr } = await server.run(`set -e\n${script}`);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** Changes the server for one test. */
async function until(change: string, back: string) {
  await onServer(change);
  onTestFinished(async () => void (await onServer(back)));
}

let folders = 0;
async function folderWith(script: string): Promise<string> {
  const folder = `/srv/t${++folders}`;
  await onServer(`mkdir ${folder}; cd ${folder}\n${script}`);
  return folder;
}

const attempt = (
  script: string,
  more: Partial<Command & RehearsalOptions> = {},
  using: ScriptRunner = runner,
) => rehearse(using, { script, sudo: true, ...more }, { automatic: false, ...more });

async function tried(script: string, more: Partial<Command & RehearsalOptions> = {}): Promise<Forecast> {
  const result = await attempt(script, more);
  if ('unavailable' in result) throw new Error(result.unavailable);
  return result;
}

/** Has not passed the self-test yet. */
const newcomer = (): ScriptRunner => ({
  facts: { ...runner.facts },
  isRoot: true,
  run: (text) => runner.run(text),
});
const lines = ({ changes }: Forecast, folder: string) =>
  changes.map(({ action, type, path }) => `${action} ${type} ${path.replace(`${folder}/`, '')}`);
const stateOf = (folder: string) => onServer(`find ${folder} -printf '%p %y %m %U %s %T@ %C@\\n' | sort`);
const sandboxProcesses = () => server.processes().filter((line) => /unshare|sleep|IO::Socket/.test(line));
const TRIAL = 'This was a trial on a copy of the server’s files. The real run may differ.';

beforeAll(async () => {
  server = await startServer({ sudo: 'nopasswd' });
  await onServer('mount -t tmpfs stand-in /sys/fs/cgroup');
  runner = await connect();
});
afterAll(async () => {
  runner.release();
  await server.stop();
});

describe('what a rehearsal lists', () => {
  it('is each change of a shell script, with diffs, while the real files stay as they were', async () => {
    const cwd = await folderWith(`mkdir -p old/deep; echo 12345 >old/deep/file; ln -s nowhere old/link
      echo 'port 80' >site.conf; echo same >unmatched; echo x >mode; ln -s mode current; echo ab >backdated`);
    const before = await stateOf(cwd);
    const script = `sed -i s/80/$PORT/ site.conf unmatched; rm -rf old; chmod 600 mode; ln -sf site.conf current
      mkdir new; cat >new/$'-a "b"\\n*é'; printf '\\0' >binary
      stamp=$(stat -c %y backdated); echo cd >backdated; touch -d "$stamp" backdated`;
    const forecast = await tried(script, { cwd, env: { PORT: '8080' }, stdin: 'fed\n' });
    expect(lines(forecast, cwd)).toEqual([
      'edit file backdated',
      'create file binary',
      'edit link current',
      'attributes file mode',
      'create folder new',
      'create file new/-a "b"\n*é',
      'delete folder old',
      'delete folder old/deep',
      'delete file old/deep/file',
      'delete link old/link',
      'edit file site.conf',
    ]);
    expect(forecast.changes.flatMap(({ diff }) => diff?.replace(/^@@.*\n/, '') ?? [])).toEqual([
      '-ab\n+cd',
      '+fed',
      '-port 80\n+port 8080',
    ]);
    expect(forecast.changes.find(({ path }) => path.endsWith('deep/file'))?.bytes).toBe(6);
    expect(forecast).toMatchObject({
      source: 'rehearsal',
      alsoKeep: [`${cwd}/unmatched`],
      unknown: [TRIAL],
      tooMany: false,
    });
    expect(await stateOf(cwd)).toBe(before);
  });

  it('follows a Python script that swaps two folders and makes a third anew', async () => {
    const cwd =
      await folderWith(`mkdir live next cache; echo 1 >live/app; echo 2 >next/app; touch live/gone cache/stale
      touch -d @5 live/app next/app`);
    const stdin = `import os, shutil
os.rename('live', 'last'); os.rename('next', 'live'); shutil.rmtree('cache'); os.mkdir('cache')`;
    expect(lines(await tried('python3 -B -', { cwd, stdin }), cwd)).toEqual([
      'delete file cache/stale',
      'create folder last',
      'create file last/app',
      'create file last/gone',
      'edit file live/app',
      'delete file live/gone',
      'delete folder next',
      'delete file next/app',
    ]);
  });

  it('takes chown -R for attributes, also of a file that is larger than the copy', async () => {
    const cwd = await folderWith('mkdir site; touch site/a; truncate -s 2G site/video');
    const forecast = await tried('chown -R deploy site', { cwd });
    expect(lines(forecast, cwd)).toEqual([
      'attributes folder site',
      'attributes file site/a',
      'attributes file site/video',
    ]);
    expect(forecast.unknown[1]).toContain(`no room for ${cwd}/site/video`);
  });

  it('has the account files and the home that useradd writes', async () => {
    const forecast = await tried('useradd -m -l rehearsed');
    expect(lines(forecast, '-')).toEqual(
      expect.arrayContaining([
        'edit file /etc/passwd',
        'edit file /etc/shadow',
        'create folder /home/rehearsed',
      ]),
    );
    expect(forecast.changes.find(({ path }) => path === '/etc/passwd')?.diff).toContain('+rehearsed:x:');
    expect(await onServer('cat /etc/passwd; ls /home')).not.toContain('rehearsed');
  });

  it('includes what follows a check that needs a low port, and no empty file that stays empty', async () => {
    const cwd = await folderWith('touch lock');
    const check = 'grep -qx 0 /proc/sys/net/ipv4/ip_unprivileged_port_start';
    const forecast = await tried(`: >lock; ${check} && touch checked`, { cwd });
    expect(lines(forecast, cwd)).toEqual(['create file checked']);
  });

  it('leaves out scratch files, but not a home that lies in /tmp', async () => {
    const script = `echo x >"$(mktemp -d -p /var/tmp)/work"; (cd /run; echo 1 >job.pid); touch /var/tmp/export ${server.home}/notes`;
    expect(lines(await tried(script), server.home)).toEqual([
      'create file notes',
      'create file /var/tmp/export',
    ]);
  });

  it('covers other mounts, keeps their limits, and hides one that cannot be copied', async () => {
    const cwd = await folderWith("mkdir 'a disk' locked deep base; echo 1 >one; touch bound");
    // The kernel stacks at most two overlays, and /srv is one already.
    await until(
      `cd ${cwd}; mkdir /run/up1 /run/work1; touch base/real; mount -t tmpfs disk 'a disk'; mount -t tmpfs -o ro disk locked
       mount --bind one bound; mount -t overlay -o lowerdir=base,upperdir=/run/up1,workdir=/run/work1 deep deep`,
      `cd ${cwd}; umount 'a disk' locked bound deep`,
    );
    const forecast = await tried(
      `touch 'a disk/new' locked/new deep/new; echo 2 >bound; test -e deep/real || touch hidden`,
      { cwd },
    );
    expect(lines(forecast, cwd)).toEqual(['create file a disk/new', 'edit file bound', 'create file hidden']);
    expect(forecast.unknown.join('\n')).toMatch(new RegExp(`does not allow[^]*lacked ${cwd}/deep,`));
    expect(await onServer(`cd ${cwd}; cat bound; ls 'a disk' deep`)).toBe('1\na disk:\n\ndeep:\nreal\n');
  });

  it('is only a beginning when there are too many', async () => {
    await onServer('mkdir /root/many; cd /root/many; seq 55100 | xargs touch');
    const { tooMany, changes } = await tried('rm -rf /root/many');
    expect(tooMany).toBe(true);
    expect(changes.filter(({ action }) => action === 'delete').length).toBe(limits.previewFiles);
  });
});

describe('what a rehearsal could not see', () => {
  it('is the rest of a failing script, whose output goes nowhere', async () => {
    const cwd = await folderWith('echo hunter2 >secret');
    const forecast = await tried(`touch first $'\\xff'; cat secret; cat secret >&2; exit 3`, { cwd });
    expect(lines(forecast, cwd)).toEqual(['create file first']);
    expect(forecast.unknown).toEqual([
      TRIAL,
      expect.stringContaining('ended with an error'),
      expect.stringContaining('not valid text'),
    ]);
    expect(JSON.stringify(forecast)).not.toContain('hunter2');
  });

  it('is what follows a time-out, after which no process is left', async () => {
    const cwd = await folderWith('');
    const forecast = await tried('touch early; setsid sleep 100 & sleep 100; touch late', {
      cwd,
      seconds: 1,
    });
    expect(lines(forecast, cwd)).toEqual(['create file early']);
    expect(forecast.unknown).toEqual([TRIAL, expect.stringContaining('was stopped after')]);
    expect(sandboxProcesses()).toEqual([]);
  });

  it('is what did not fit, even where the command hides the error', async () => {
    const { unknown } = await tried('head -c 300M /dev/zero >big 2>/dev/null || true', {
      cwd: await folderWith(''),
    });
    expect(unknown).toContainEqual(expect.stringContaining('run out of space'));
  });

  it('is a socket and a port, which it does not reach', async () => {
    const cwd = await folderWith(`cat >listen.py <<END
import os, select, socket
file, port = socket.socket(socket.AF_UNIX), socket.socket()
file.bind(os.getcwd() + '/db.sock'); file.listen(); port.bind(('127.0.0.1', 0)); port.listen()
print(os.getpid(), port.getsockname()[1], flush=True)
if select.select([file, port], [], [], 60)[0]: open('reached', 'w')
END
mkfifo ready; python3 listen.py >ready 2>&1 &
head -n 1 ready >ids`);
    const [pid, port] = (await onServer(`cat ${cwd}/ids`)).trim().split(' ');
    const stdin = `import socket
socket.socket(socket.AF_UNIX).connect_ex('db.sock'); socket.socket().connect_ex(('127.0.0.1', ${port}))`;
    const forecast = await tried('python3 -B -', { cwd, stdin });
    expect(forecast.changes).toEqual([]);
    expect(forecast.unknown).toEqual([
      TRIAL,
      expect.stringContaining(`${cwd}/db.sock`),
      expect.stringContaining('network'),
    ]);
    await onServer(`test ! -e ${cwd}/reached; kill ${pid}`);
  });

  it('does not include a socket that the server removed meanwhile', async () => {
    const cwd = await folderWith(`mkdir -p run/deep; mkfifo ready
      perl -MIO::Socket -e '$s = IO::Socket::UNIX->new(Local => shift, Listen => 1); print "$$\\n"; close STDOUT; sleep 60' \\
        "$PWD/run/deep/socket" >ready 2>/dev/null &
      head -n 1 ready >id`);
    const trial = tried('sleep 19', { cwd });
    await expect.poll(() => server.processes()).toContain('sleep 19');
    await onServer(`rm -r ${cwd}/run; kill $(cat ${cwd}/id) $(pgrep -xf 'sleep 19')`);
    expect((await trial).changes).toEqual([]);
  });

  it('is a service, which is named only if the server or the command knows the name', async () => {
    const cwd = await folderWith(`echo hunter2 >secret; touch /etc/init.d/shop-worker
      printf '#!/bin/sh\\ntouch /srv/really-called\\n' | tee /usr/local/systemctl >/usr/local/service
      mkdir -p /usr/local/sbin; install /usr/local/systemctl /usr/local/service /usr/local/sbin
      echo 'service shop-worker stop; systemctl restart "$(cat secret)"' >deploy.sh`);
    const forecast = await tried('sh deploy.sh; /usr/local/sbin/systemctl --quiet reload shop-web.service', {
      cwd,
    });
    expect(forecast.others).toEqual([
      { kind: 'service', action: 'stop', name: 'shop-worker' },
      { kind: 'service', action: 'reload', name: 'shop-web' },
    ]);
    expect(forecast).toMatchObject({
      changes: [],
      unknown: [TRIAL, expect.stringContaining('service manager')],
    });
  });
});

describe('a rehearsal', () => {
  const unavailable = (words: string) => ({ unavailable: expect.stringContaining(words) as string });
  const standIn = (name: string, body: string) =>
    until(
      `mkdir -p /usr/local/bin; cat >/usr/local/bin/${name} <<'END'\n#!/bin/bash\n${body}\nEND\nchmod 755 /usr/local/bin/${name}`,
      `rm /usr/local/bin/${name}`,
    );

  it('ends with its connection', async () => {
    const stop = new AbortController();
    const running = attempt('sleep 101', {}, await connect(stop.signal));
    await eventually(() => expect(server.processes()).toContain('sleep 101'));
    stop.abort(new Error('stopped'));
    await expect(running).rejects.toThrow('stopped');
    await eventually(() => expect(sandboxProcesses()).toEqual([]));
  });

  it('sends none of the command to a server whose copy leaks, and tests again the next time', async () => {
    await standIn('unshare', '[ -e /run/leak ] && set -- "${@/#--net/--ipc}"; exec /usr/bin/unshare "$@"');
    await onServer('touch /run/leak');
    const sent: string[] = [];
    const watched = { ...newcomer(), run: (text: string) => (sent.push(text), runner.run(text)) };
    expect(await attempt('echo assistant-text', {}, watched)).toEqual(unavailable('safety test'));
    expect(sent.join()).not.toContain('assistant-text');
    await onServer('rm /run/leak');
    expect(await attempt('echo assistant-text', {}, watched)).toMatchObject({ unknown: [TRIAL] });
  });

  it('is unavailable, and not empty, when the command never began', async () => {
    await tried('true');
    await standIn('setpriv', 'exit 0');
    expect(await attempt('true')).toEqual(unavailable('could not set up'));
  });

  it('tests itself with Python where Perl is missing, and leaves nothing behind', async () => {
    await standIn('perl', 'exit 127');
    await standIn('mktemp', 'exec /usr/bin/mktemp -d /var/tmp/own.XXXXXX');
    const state = () => onServer('cat /proc/self/mountinfo; find /var/tmp /run /root -maxdepth 1');
    const before = await state();
    expect(await attempt('true', {}, newcomer())).toMatchObject({ changes: [], unknown: [TRIAL] });
    expect(await state()).toBe(before);
    expect(server.processes().join()).not.toContain('python3 -I');
  });

  it('is automatic only where the caps are really in force', async () => {
    expect(await attempt('true', { automatic: true })).toEqual(unavailable('cannot limit'));
    await until('mkdir -p /run/systemd/system', 'rm -r /run/systemd /run/enforce');
    await standIn(
      'systemd-run',
      `group=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
      [ "$(findmnt -no SOURCE /sys/fs/cgroup | tail -n 1)" = stand-in ] && mkdir -p "$group" || exit
      while [[ $1 = -* || $1 = *=* ]]; do
        [ -e /run/enforce ] && case $1 in
          MemoryMax=*) numfmt --from=iec "\${1#*=}" >"$group/memory.max" ;;
          TasksMax=*) echo "\${1#*=}" >"$group/pids.max" ;;
        esac
        shift
      done
      exec "$@"`,
    );
    expect(await attempt('true', { automatic: true })).toEqual(unavailable('cannot limit'));
    await onServer('touch /run/enforce');
    expect(await attempt('true', { automatic: true })).toMatchObject({ unknown: [TRIAL] });
  });

  it('needs the programs, root and the folder', async () => {
    const lacking = { ...runner.facts, programs: new Set(['bash', 'perl']) };
    expect([mayRehearse(runner.facts), mayRehearse(lacking)]).toEqual([true, false]);
    const asDeploy = { ...newcomer(), facts: { ...runner.facts, uid: server.uid } };
    expect(await attempt('true', { sudo: false }, asDeploy)).toEqual(unavailable('runs as root'));
    expect(await attempt('true', { cwd: '/srv/missing' })).toEqual(unavailable('folder does not exist'));
  });
});
