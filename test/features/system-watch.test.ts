/** The copy of /etc and the comparison with it, without the engine. */
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import { newKeptName } from '../../main/engine/features/commands/keeping/index.ts';
import * as system from '../../main/engine/features/commands/system/index.ts';
import type { HeldShell } from '../../main/engine/platform/shell/script-runner.ts';
import { rootShell } from '../support/root-shell.ts';
import { startServer, type ServerOptions, type TestServer } from '../support/sshd.ts';
import { onServer } from '../support/system-changes.ts';

const AREA = '/root/.gatehouse/system';

let server: TestServer;
let runner: HeldShell;
const sh = (script: string) => onServer(server, script);

function useServer(options: ServerOptions) {
  beforeAll(async () => {
    server = await startServer({ sudo: 'nopasswd', ...options });
    runner = await rootShell(server);
  });
  afterAll(async () => {
    runner.close();
    await server.stop();
  });
}

/** Changes the server for one test. */
async function until(change: string, back: string) {
  await sh(change);
  onTestFinished(async () => void (await sh(back)));
}

async function watch(using = runner) {
  const name = newKeptName();
  expect(await system.watchSystem(using, name)).toBeUndefined();
  return name;
}

async function around(script: string) {
  const name = await watch();
  await sh(script);
  const found = await system.compareSystem(runner, name);
  await system.endWatch(runner, name);
  return { ...found, lines: found.files.map(({ action, path }) => `${action} ${path}`) };
}

describe.each(['bash', 'busybox'] as const)('with the tools of %s', (shell) => {
  useServer({ shell });

  it('lists what differs, and has the old version of each', async () => {
    await sh(`mkdir -p /etc/t/gone /etc/t/closed /var/spool/cron/crontabs; cd /etc/t
      for name in edited rewritten mode removed swapped gone/inner "it's a \\\\ \\$(name)"; do echo old >"$name"; done
      ln -s aa link; ln -s aa relinked`);
    const name = await watch();
    await sh(`cd /etc/t; echo newer >edited; echo new >"it's a \\\\ \\$(name)"; echo old >rewritten; chmod 600 mode; chown 1:1 closed
      rm -r removed swapped gone; mkdir swapped; ln -sf bb link; ln -sf aa relinked; echo é >ü
      echo '@daily true' >/var/spool/cron/crontabs/root`);
    const { files, change, stays } = await system.compareSystem(runner, name);
    expect(files.map(({ action, path }) => `${action} ${path}`)).toEqual([
      'attributes /etc/t/closed',
      'edit /etc/t/edited',
      'delete /etc/t/gone',
      'delete /etc/t/gone/inner',
      "edit /etc/t/it's a \\ $(name)",
      'edit /etc/t/link',
      'attributes /etc/t/mode',
      'delete /etc/t/removed',
      'edit /etc/t/swapped',
      'create /etc/t/ü',
      'create /var/spool/cron/crontabs/root',
    ]);
    const edited = files[1]!;
    expect(edited.diff).toContain('-old\n+new');
    expect(await sh(`cat ${edited.copy!}`)).toBe('old\n');
    expect({ change, stays }).toEqual({ change: undefined, stays: [] });
    await system.endWatch(runner, name);
  });
});

describe('the watch', () => {
  useServer({});

  it('copies only what has changed since the last one, where only root can look', async () => {
    await around('echo one >/etc/again');
    await sh('echo two >/etc/again');
    await around(':');
    expect(await sh(`ls ${AREA}/copies/*/*/etc/debian_version | wc -l`)).toBe('1\n');
    expect(await sh(`cat ${AREA}/copies/*/*/etc/again | sort -u`)).toBe('two\n');
    expect(await sh(`stat -c %a /root/.gatehouse ${AREA}; ls ${AREA}/watches`)).toBe('700\n700\n');
  });

  it('gives each of two commands at once the version from its own start, even across an emptying', async () => {
    const other = await rootShell(server);
    onTestFinished(() => other.close());
    await sh('echo first >/etc/shared');
    const names = await Promise.all([watch(), watch(other)]);
    await sh('echo second >/etc/shared');
    await system.emptyMirror(runner);
    names.push(await watch(other));
    await sh('echo third >/etc/shared');
    const found = await Promise.all(names.map((name) => system.compareSystem(runner, name)));
    const copies = found.flatMap(({ files }) => files.map(({ copy }) => copy));
    expect(await sh(`cat ${copies.join(' ')}`)).toBe('first\nfirst\nsecond\n');

    await Promise.all(names.map((name) => system.endWatch(runner, name)));
    await expect(system.compareSystem(runner, names[0])).rejects.toMatchObject({ code: 'not_found' });
    const used = await system.mirrorUsage(runner);
    expect(used).toBeGreaterThan(100_000);
    expect(await system.emptyMirror(runner)).toBe(used);
    expect(await sh(`find ${AREA} -type f`)).toBe('');
  });

  it('lets outdated copies go', async () => {
    onTestFinished(async () => void (await sh('rm /etc/big')));
    await around(`truncate -s ${limits.mirrorFileBytes} /etc/big`);
    const generations = () => sh(`ls ${AREA}/copies`);
    const first = await generations();
    for (let round = 1; round < 20 && (await generations()) === first; round++)
      await around(`truncate -s ${limits.mirrorFileBytes - round} /etc/big`);
    expect(await generations()).not.toContain(first);
    expect(await sh(`ls ${AREA}/copies/*/*/etc/big | wc -l`)).toBe('1\n');
  });

  it('reads no text of a private file but a crontab', async () => {
    const { files } = await around(
      `echo 'nobody:x:1::::::' >>/etc/shadow; (umask 077; echo hush >/etc/plain-name); echo '@daily true' | crontab -`,
    );
    expect(files.map(({ path, diff }) => [path, diff !== undefined])).toEqual([
      ['/etc/plain-name', false],
      ['/etc/shadow', false],
      ['/var/spool/cron/crontabs/root', true],
    ]);
  });

  it('names what it cannot put back', async () => {
    await until(
      `truncate -s ${limits.mirrorFileBytes + 1} /etc/huge; echo a >/run/outer; touch /etc/mounted; mount --bind /run/outer /etc/mounted`,
      'umount /etc/mounted; rm /etc/huge',
    );
    const { lines, stays } = await around(
      `echo >>/etc/huge; echo more >>/etc/mounted; touch '/etc/two\nlines' "/etc/$(printf 'latin\\351')"`,
    );
    expect(lines).toEqual([]);
    expect(stays.join('\n')).toMatch(/^Too large to keep, so not put back: \/etc\/huge\.$/m);
    expect(stays.join('\n')).toMatch(/^Mounted from elsewhere, so not put back: \/etc\/mounted\.$/m);
    expect(stays.join('\n')).toMatch(/unusual name: (?=.*a name with a line break)(?=.*\/etc\/latin)/);
  });

  it('does not trust a copy that the command has changed too, and makes a new one', async () => {
    await sh('echo old >/etc/swept; touch -d @1600000000 /etc/swept');
    const swept = await around(`sed -i s/old/new/ /etc/swept ${AREA}/copies/*/*/etc/swept`);
    expect(swept.lines).toEqual([]);
    expect(swept.stays).toEqual(['Not put back, because the earlier version was not kept: /etc/swept.']);
    expect((await around('rm /etc/swept')).lines).toEqual(['delete /etc/swept']);
  });

  it('leaves nothing on a nearly full disk, and can compare once a full one has room again', async () => {
    await until('mount -t tmpfs -o size=33m,mode=700 small /root', 'umount -l /root');
    expect(await system.watchSystem(runner, newKeptName())).toMatch(/the disk is too full/);
    expect(await sh('find /root -type f')).toBe('');

    await sh('mount -o remount,size=64m /root');
    const name = await watch();
    await sh('touch /etc/filler; cat /dev/zero >/root/fill || :');
    await expect(system.compareSystem(runner, name)).rejects.toMatchObject({ code: 'file_failed' });
    await sh('rm /root/fill');
    expect((await system.compareSystem(runner, name)).files).toMatchObject([{ path: '/etc/filler' }]);
  });

  it('refuses more entries than the limit', async () => {
    const folder = '/var/spool/cron';
    await until(
      `mount -t tmpfs many ${folder}; cd ${folder}; seq ${limits.mirrorEntries} | xargs touch`,
      `umount -l ${folder}`,
    );
    expect(await system.watchSystem(runner, newKeptName())).toMatch(/too large to copy/);
    expect(await sh(`ls ${AREA}/watches`)).toBe('');
  });

  it("compares apk's database", async () => {
    const entry = (name: string, version: string) => `C:Q1x=\nP:${name}\nV:${version}\nA:x86_64\n\n`;
    await until(
      `mv /var/lib/dpkg/status /run; mkdir -p /lib/apk/db; printf '${entry('musl', '1.2-r0')}' >/lib/apk/db/installed`,
      'mv /run/status /var/lib/dpkg; rm -r /lib/apk',
    );
    const { sections } = await around(
      `printf '${entry('musl', '1.2-r1')}${entry('curl', '8-r0')}' >/lib/apk/db/installed`,
    );
    expect(sections.map(({ text }) => text)).toEqual(['curl 8-r0', 'musl 1.2-r0 → 1.2-r1']);
  });

  it('compares the units of a stand-in for systemctl, and plans their way back', async () => {
    await until(
      `mkdir -p /run/systemd/system /usr/local/bin; printf '%s\\n' cron.service old.service >/run/units
cat >/usr/local/bin/systemctl <<'END'
#!/bin/sh
[ $1 = show ] || exec sed 's/$/ loaded active running Some words/' /run/units
for unit; do case $unit in
  logrotate.service) printf 'Id=%s\\nTriggeredBy=logrotate.timer\\nUnitFileState=disabled\\nTransient=no\\n\\n' $unit ;;
  *.service) printf 'Id=%s\\nTriggeredBy=\\nUnitFileState=enabled\\nTransient=no\\n\\n' $unit ;;
esac; done
END
chmod +x /usr/local/bin/systemctl`,
      'rm -r /run/systemd /usr/local/bin/systemctl',
    );
    const { change, stays } = await around(
      `printf '%s.service\\n' cron shop ssh logrotate user@0 >/run/units; touch /etc/systemd/system/shop.service`,
    );
    expect(change?.services).toEqual({
      init: 'systemd',
      started: ['shop.service', 'ssh.service'],
      stopped: ['old.service'],
    });
    expect(stays).toEqual(['Left running, so that the server stays reachable: ssh.']);
    const { beforeFiles, afterFiles } = await system.planSystemUndo(runner, change!, 'stop');
    expect(beforeFiles).toMatch(/^systemctl stop -- '?shop.service'?$/);
    expect(afterFiles).toMatch(/daemon-reload.*\nsystemctl start -- '?old.service/);
  });
});
