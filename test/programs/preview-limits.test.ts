/** What a preview does not claim, what it never runs, and what it costs. These commands are previewed, never run. */
import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../main/contract/refusal.ts';
import { ORDINARY_ID, snapshot } from '../support/generated-trees.ts';
import { localRunner } from '../support/local-runner.ts';
import { preview, shopFolder, type Call } from '../support/previews.ts';

const root = shopFolder();
const relative = (path: string) => path.replace(`${root}/`, '');

async function look(script: string, call: Call = {}) {
  const runner = localRunner('bash', { home: root });
  const forecast = await preview(runner, script, { cwd: root, ...call });
  return {
    ...forecast,
    listed: forecast.changes.map(({ action, path }) => `${action} ${relative(path)}`).sort(),
    kept: forecast.alsoKeep.map(relative),
    read: forecast.read.map(relative),
    said: forecast.unknown.join(' ').replaceAll(`${root}/`, ''),
    roundTrips: runner.roundTrips,
  };
}

describe('services and inspections leave a command known', () => {
  test.each([
    ['sudo nginx -t && sudo systemctl reload nginx && systemctl is-active nginx', ['reload nginx']],
    ['systemctl stop app.service && rm logs/error.log && service app start', ['stop app', 'start app']],
    ['nginx -s reload || systemctl restart nginx; docker restart web', ['reload nginx', 'restart web']],
    ['rm logs/error.log; sleep 1 && df -h | tail -1; tar -tzf a.tgz; echo "done: $?"', []],
  ])('%j', async (script, effects) => {
    const { unknown, others } = await look(script);
    expect(unknown).toEqual([]);
    expect(others.map((one) => one.kind === 'service' && `${one.action} ${one.name}`)).toEqual(effects);
  });
});

describe('a part that cannot be followed is named, and what may be lost is kept', () => {
  test.each<[script: string, said: RegExp, listed: string[], kept: string[]]>([
    [
      './deploy.sh && rm -f new/page logs/error.log',
      /deploy\.sh.*as they are now/,
      ['delete logs/error.log'],
      ['new/page'],
    ],
    ['./check.sh || rm logs/error.log', /If \.\/check\.sh fails/, [], ['logs/error.log']],
    ['mysqldump shop > dump.sql', /what mysqldump shop changes/, ['create dump.sql'], []],
    [
      ': > logs/access.log; pgrep nginx && rm logs/error.log',
      /depends on the result of pgrep nginx/,
      ['edit logs/access.log'],
      ['logs/error.log'],
    ],
    [
      'echo x >> nginx/shop.conf; nginx -t || : > www/index.php',
      /If nginx -t fails/,
      ['edit nginx/shop.conf'],
      ['www/index.php'],
    ],
    [
      'cp www/about.txt www/about.$(date +old) && rm www/about.txt',
      /www\/about\.…, whose full name/,
      ['delete www/about.txt'],
      ['www/about.old'],
    ],
    ['mv nginx nginx.$(date +%s)', /moves nginx to nginx\.…/, [], ['nginx', 'nginx/shop.conf']],
    ['cp www/about.txt $(mktemp)', /\/tmp\/tmp\.…/, [], []],
    ['rm -i logs/error.log', /an option/, [], ['logs/error.log']],
    ['rm "$RANDOM" logs/error.log', /known only when it runs/, [], ['logs/error.log']],
    ['./list.sh | xargs rm', /the list that it is given/, [], []],
    ['for f in $(./list.sh); do rm "$f"; done', /what rm "\$f" changes/, [], []],
    ['while pgrep app; do exit; done; rm logs/error.log', /depends on/, [], ['logs/error.log']],
    ['cat logs/error.log | sort > logs/error.log', /reads it and writes to it/, [], ['logs/error.log']],
    ['touch logs/new; find logs -type f | head -n 1 | xargs rm', /the list/, ['create logs/new'], []],
    ['rm logs/error.log; case a in a) rm -r www ;; esac', /case a in/, ['delete logs/error.log'], []],
    ['. ./settings; rm error.log', /in which folder/, [], []],
    ['PATH=/opt/bin rm logs/error.log', /sets PATH/, [], ['logs/error.log']],
    ['GIT_EXTERNAL_DIFF=./x git diff', /git diff/, [], []],
    ['rm logs/error.log &', /background/, ['delete logs/error.log'], []],
    ['echo 3 > /proc/sys/vm/drop_caches', /running system/, [], []],
    ['while true; do :; done', /too many steps/, [], []],
  ])('%j', async (script, said, listed, kept) => {
    const forecast = await look(script);
    expect(forecast.said).toMatch(said);
    expect(forecast.listed).toEqual(listed);
    expect(forecast.kept).toEqual(expect.arrayContaining(kept));
    expect(forecast.onlyUnlinks).toBe(false);
  });

  test('a step with no rule is handed on with its words, its folder and its sentence', async () => {
    const { otherSteps, unknown, usesSudo } = await look('cd www; P=htop; sudo apt-get install -y $P | tail');
    const words = ['apt-get', 'install', '-y', 'htop'];
    expect(otherSteps).toEqual([{ words, cwd: `${root}/www`, asRoot: true, why: unknown[0] }]);
    expect([unknown.length, usesSudo]).toEqual([1, true]);
  });

  test('a file with another name is not changed in place without a word', async () => {
    const cwd = shopFolder();
    linkSync(join(cwd, 'www/about.txt'), join(cwd, 'logs/twin'));
    expect((await look('echo x >> www/about.txt', { cwd })).said).toMatch(/other names/);
    expect(await look('rm www/about.txt', { cwd })).toMatchObject({ unknown: [], onlyUnlinks: true });
  });
});

describe('nothing that a command hides runs before the yes, or passes for known', () => {
  test.each([
    'rm $(touch ran; ./list.sh)',
    'cat > out <<EOF\n`./x; touch ran`\nEOF',
    'rm ${UNSET_NAME:=$(touch ran)}',
    'cat <(touch ran) > out',
    "find . -name '*.log' -fprint ran",
    'find logs -execdir touch ran \\;',
    'sort -o ran logs/error.log && rm logs/error.log',
    `awk 'BEGIN { system("touch ran") }' | xargs rm`,
    "sed 'w ran' logs/error.log | xargs rm",
    'uniq logs/error.log ran | xargs rm',
    'rm "$(date -f logs/error.log)"',
    "x='a[$(touch ran)]'; [[ x -eq 1 ]]",
    "x='a[$(touch ran)]'; echo $((x + 1))",
    "PS4='$(touch ran)'; set -x; true",
    "printf -v 'a[$(touch ran)]' x",
  ])('%j', async (script) => {
    const before = snapshot(root);
    expect((await look(script)).unknown).not.toEqual([]);
    expect(snapshot(root)).toEqual(before);
  });

  test('a variable of the call that makes bash run a file is not known', async () => {
    expect((await look('echo hello', { env: { BASH_ENV: './x' } })).said).toMatch(/sets BASH_ENV/);
  });

  test.each(['bash', 'busybox'] as const)('under %s, a pipe on the disk is never opened', async (shell) => {
    const cwd = shopFolder();
    execFileSync('mkfifo', [join(cwd, 'logs/pipe')]);
    const runner = localRunner(shell);
    const scripts: string[] = [];
    const run = (text: string) => (scripts.push(text), runner.run(text));
    const watched = { ...runner, run };
    for (const script of [
      'grep -q x logs/pipe && rm -r www',
      'rm $(cat logs/pipe)',
      'xargs rm < logs/pipe',
      'grep -Rl x logs | xargs rm',
      'echo x > logs/pipe',
    ])
      expect((await preview(watched, script, { cwd })).unknown, script).not.toEqual([]);
    expect(scripts.filter((text) => /'grep'|cat '/.test(text))).toEqual([]);
  });
});

describe('each file whose content shows in a preview, or decides it, is named by its real path', () => {
  symlinkSync('www/.env', join(root, 'innocent'));
  test.each([
    'cp innocent www/about.txt',
    'cp innocent copy && echo >> copy',
    'mv www/.env moved && truncate -s 15 moved',
    'cp innocent a && echo >> a && grep -q hunter a && rm logs/error.log; rm a',
    'cat innocent - > copy <<< x',
    'sed -i s/hunter/x/ innocent',
    'touch "$(cut -c 13- < innocent)"',
    'grep -q hunter current/.e* || rm logs/error.log',
  ])('%j', async (script) => {
    expect((await look(script)).read).toContain('www/.env');
  });

  test('a search names its folder', async () => {
    expect((await look('grep -rl hunter current/ | xargs rm')).read).toContain('www/');
  });

  test('a plain copy, move or deletion reads nothing', async () => {
    const { read, changes } = await look('cp -a www copy && mv www/.env moved && rm -r logs');
    expect([read, changes.filter(({ diff }) => diff)]).toEqual([[], []]);
  });
});

describe('sudo inside a command', () => {
  const isRoot = process.getuid?.() === 0;
  const plain = localRunner('bash', { uid: isRoot ? ORDINARY_ID : undefined, home: '/' });

  test.runIf(isRoot)("root's step is followed as root, and the shell's redirection is not", async () => {
    const cwd = shopFolder(ORDINARY_ID);
    mkdirSync(join(cwd, 'etc'), { mode: 0o755 });
    mkdirSync(join(cwd, 'closed'), { mode: 0o700 });
    writeFileSync(join(cwd, 'closed/a'), 'old\n');
    const outcome = async (script: string) => {
      const { changes, unknown } = await preview(plain, script, { cwd }, { asRoot: localRunner('bash') });
      expect(unknown).toEqual([]);
      return changes.map(({ path, diff }) => [path.slice(cwd.length), diff]);
    };
    expect(await outcome('echo new | sudo tee closed/a')).toEqual([
      ['/closed/a', '@@ -1,1 +1,1 @@\n-old\n+new'],
    ]);
    expect(await outcome('sudo echo new > etc/a')).toEqual([]);
    expect(await outcome("sudo sh -c 'rm closed/*'")).toEqual([['/closed/a', undefined]]);
  });

  test.runIf(isRoot)('the account that sudo -u names has only its own rights', async () => {
    const cwd = shopFolder(Number(execFileSync('id', ['-u', 'nobody'])));
    const { changes, unknown } = await look('chmod 555 logs; sudo -u nobody touch logs/a www/a', { cwd });
    expect(changes.map(({ path }) => path.slice(cwd.length)).sort()).toEqual(['/logs', '/www/a']);
    expect(unknown).toEqual([]);
  });

  test('where sudo refuses the look, the rest is still listed', async () => {
    const cwd = shopFolder(isRoot ? ORDINARY_ID : undefined);
    const run = () => Promise.reject(new Refusal('sudo_failed', 'A password is required.'));
    const asRoot = { facts: plain.facts, isRoot: true, run };
    const forecast = await preview(plain, 'rm logs/error.log; sudo rm -r www', { cwd }, { asRoot });
    expect(forecast.changes.map(({ path }) => path)).toEqual([`${cwd}/logs/error.log`]);
    expect(forecast.unknown).toEqual([expect.stringContaining('through sudo')]);
  });
});

describe('round trips', () => {
  test.each([
    ['cd www && npm ci && systemctl restart app; ls -l', 0],
    ['rm logs/error.log; mkdir -p a/b && touch a/b/c && chmod 600 a/b/c && ls -l a/b', 1],
    ['echo a >> nginx/shop.conf && echo b >> www/about.txt && nginx -t', 2],
    ['rm -r www logs; rm backups/*.sql', 2],
    ['find logs -mtime +14 -delete', 2],
  ])('%j takes %i', async (script, count) => {
    expect((await look(script)).roundTrips).toBe(count);
  });

  test('a loop over many folders asks about all of them at once', async () => {
    const cwd = shopFolder();
    for (let site = 0; site < 100; site++)
      mkdirSync(join(cwd, `site-${site}/cache/old`), { recursive: true });
    const { changes, roundTrips } = await look('for site in site-*; do rm -r "$site/cache"; done', { cwd });
    expect([changes.length, roundTrips]).toEqual([200, 4]);
  });
});
