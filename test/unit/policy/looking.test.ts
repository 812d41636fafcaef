import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hostOf, sitesIn } from '../../../main/engine/features/servers/sites.ts';
import { STAND_INS } from '../../../main/engine/platform/policy/inspection/advice.ts';
import { judge, judgeCall } from './judge-in-words.ts';

/** Judges as the engine does, with each lookup printing the next of `printed`. */
function judgeWith(command: string, ...printed: string[]) {
  const values = new Map<string, string>();
  for (;;) {
    const judged = judgeCall(command, { values });
    if (!judged.lookup) return judged;
    values.set(judged.lookup.source(), printed.shift() ?? '');
  }
}
const passing = (commands: string[]) => commands.filter((one) => judgeCall(one).verdict === 'inspect');

describe('a written sudo', () => {
  test.each([
    ['sudo tail -n 5 /var/log/syslog | grep a', 'root', 'tail -n 5 /var/log/syslog | grep a'],
    ['cd /srv && sudo -n -Hu www-data ls', 'www-data', 'cd /srv && ls'],
    ["sudo sh -c 'id; ls /root'", 'root', '( id; ls /root )'],
    ['doas tail -n 5 /var/log/syslog | grep a', 'root', 'tail -n 5 /var/log/syslog | grep a'],
    ['cd /srv && doas -n -u www-data ls', 'www-data', 'cd /srv && ls'],
    ["su -c 'id; ls /root'", 'root', '( id; ls /root )'],
    ["su -s /bin/sh www-data -c 'ls /srv'", 'www-data', '( ls /srv )'],
    ["su -c 'ls /srv' www-data", 'www-data', '( ls /srv )'],
  ])('%j runs as %s', (command, actsAs, rebuilt) => {
    expect(judgeCall(command)).toMatchObject({ verdict: 'inspect', actsAs, rebuilt, accounts: [actsAs] });
    expect(judge(command).verdict).toBe('ask');
  });

  test('is refused where one account would give a wrong answer, or it is more than a prefix', () => {
    const commands = [
      'sudo crontab -l; crontab -l',
      'sudo ls; sudo -u a ls',
      'sudo ls ~',
      'sudo -u a ls; ls',
    ];
    const odd = [
      'sudo -E ls',
      'sudo -i',
      'doas -s',
      'doas -C /etc/doas.conf ls',
      'doas cat /etc/shadow',
      'doas ls; su a -c ls',
      "su -c 'rm x'",
      "su -c 'cat /etc/shadow'",
      "su -c 'ls ~'",
      'su - root -c ls',
      'su -s /tmp/shell -c ls',
      'su -c ls root extra',
      'su -c ls -c reboot',
      'su root',
      'sudo -e f',
      "sudo -u '#0' wp core version",
      'sudo cat /etc/shadow',
    ];
    expect(passing([...commands, ...odd])).toEqual([]);
  });

  test.each([
    ['sudo *', 'sudo ls'],
    ['sudo *', 'doas ls'],
    ['sudo *', 'su -c ls'],
    ['doas *', 'sudo ls'],
    ['bash *', "bash -c 'ls'"],
    ['xargs *', 'pgrep a | xargs ps -fp'],
    ['cat /srv/*', 'F=/srv/a; cat $F'],
  ])("does not hide the owner's pattern %j, and nor does other adapting", (pattern, command) => {
    const patterns = { never: [pattern], alwaysAsk: [], secretPaths: [] };
    expect(judgeCall(command).verdict).toBe('inspect');
    expect(judgeCall(command, {}, { patterns }).forbiddenBy).toBe(pattern);
  });

  test("a site's code does not run as root", () => {
    expect(judgeCall('wp core version', { account: 'root' }).advice).toContain('user: "www-data"');
    expect(judgeCall('sudo -u www-data wp core version', { account: 'root' }).verdict).toBe('inspect');
    const inContainer = (user: string) => `docker exec -u ${user} web wp core version`;
    expect(passing(['www-data', 'root', '0', '0:33'].map(inContainer))).toEqual([inContainer('www-data')]);
  });
});

describe('a probe', () => {
  const PROBES = [
    'dig +short % MX',
    'dig @% shop.example',
    'host %',
    'nslookup shop.example %',
    'getent hosts %',
    'curl -sIL https://%/cart',
    "curl -H 'Host: %' https://shop.example",
    'curl --resolve %:443:127.0.0.1 https://shop.example',
    'openssl s_client -connect %:443',
    'openssl s_client -connect shop.example:443 -servername %',
    'nc -z % 443',
    'timeout 5 ping -c1 %',
    'docker exec web nc -z % 80',
  ];
  const probesOf = (host: string) => PROBES.map((probe) => probe.replace('%', host));

  test.each(['shop.example', 'SHOP.example.', 'localhost'])('of %s passes', (host) => {
    expect(passing(probesOf(host))).toEqual(probesOf(host));
  });

  test('of a name that only resembles a site does not', () => {
    const label = fc.stringMatching(/^[a-z][a-z0-9]{0,8}$/);
    const frame = fc.constantFrom(
      '%.shop.example',
      'shop.example.%',
      '%shop.example',
      '_dmarc.%.shop.example',
    );
    fc.assert(
      fc.property(label, frame, (data, host) => {
        expect(passing(probesOf(host.replace('%', data)))).toEqual([]);
      }),
      { seed: 1, numRuns: 20 },
    );
  });
});

describe('a value that is looked up', () => {
  test.each([
    ['cat /proc/$(pgrep -o a)/limits', ['7\n'], 'cat /proc/7/limits'],
    ['ls -l $(which a b)', ['/bin/a\n/bin/b\n'], 'ls -l /bin/a /bin/b'],
    ['grep "$(date +"%b %e")" a.log', ['May  1\n'], "grep 'May  1' a.log"],
    ['P=$(pidof a); ls /proc/$P/fd | wc -l', ['7\n'], ':; ls /proc/7/fd | wc -l'],
    ['pgrep a | xargs -r ps -fp | head', ['7\n8\n'], '{ ps -fp 7 8; } | head'],
    ['pgrep a | xargs -r ps -fp', [''], '{ :; }'],
    ['pgrep a | xargs -I{} ls /proc/{}/fd', ['7\n8\n'], '{ ls /proc/7/fd; ls /proc/8/fd; }'],
    ['for f in /var/log/*; do wc -l "$f"; done', ['/var/log/a;b\n'], "{ { wc -l '/var/log/a;b'; }; }"],
  ])('is written into %j', (command, printed, rebuilt) => {
    expect(judgeWith(command, ...printed)).toMatchObject({ verdict: 'inspect', rebuilt });
  });

  test.each([
    ['sort $(cat list) a', '-o a'],
    ['find . $(cat list)', '-delete'],
    ['for f in *.log; do sort "$f"; done', '-oa.log'],
    ['uniq $(cat list)', 'a b'],
    ['cat $(cat list)', '/etc/shadow'],
    ['cat /proc/$(cat a.pid)/status', '1/environ /proc/1'],
    ['cat $(cat list)', '/dev/watchdog'],
  ])('is judged: %j with %j does not pass', (command, printed) => {
    expect(judgeCall(command).verdict).toBe('inspect');
    expect(judgeWith(command, printed).verdict).toBe('ask');
  });

  test('is refused from the text where that tells enough', () => {
    const commands = [
      'sort $(echo -o) a a',
      'cat $(find /srv -name .env)',
      'for f in /etc/*; do cat $f; done',
      'cat /proc/$(pgrep a)/environ',
      'pgrep a | xargs kill',
      '$(which rm) a',
      'dig $(whoami).shop.example',
      'PATH=/tmp; ls $PATH',
      `A=aa; ${'A=$A$A; '.repeat(40)}ls $A`,
    ];
    expect(passing(commands)).toEqual([]);
  });
});

describe('a refusal', () => {
  test.each([
    ['htop', '`top -bn1`'],
    ['systemctl restart a', 'is-active'],
    ['journalctl --sync', '--since'],
    ['sqlite3 a.db .tables', '-readonly -safe'],
    ['dig example.com', 'localhost and shop.example'],
    ['su - www-data -c id', 'user: "www-data"'],
    ['rm a', 'No form of rm passes.'],
  ])('of %j says %j', (command, advice) => expect(judgeCall(command).advice).toContain(advice));

  test.each(['ps -k', 'systemctl restart a', 'htop'])(
    'of %j has nothing that looks like a password',
    (command) => expect(judgeCall(command).advice).not.toMatch(/pass:/),
  );

  test('names only stand-ins that pass', () => {
    expect(passing(Object.values(STAND_INS))).toEqual(Object.values(STAND_INS));
  });
});

test('sites are found in the three kinds of configuration, without wildcards and comments', () => {
  const nginx =
    'server { server_name a.example\r\n "B.example" _ *.c.example ~^d\\.e$; }\n# server_name old.example;';
  const apache = '\ufeffservername https://e.example:443\r\n  ServerAlias f.example a.example\r\n';
  const caddy =
    '{\n email a@b.example\n}\n(snip) {\n}\ng.example, http://h.example:80 {\r\n  proxy i.example {\n';
  expect(sitesIn([nginx, apache, caddy].join('\0'))).toEqual([...'abefgh'].map((name) => `${name}.example`));
  expect([' HTTPS://Shop.Example./cart ', 'bücher.example', '::1'].map(hostOf)).toEqual([
    'shop.example',
    'xn--bcher-kva.example',
    '::1',
  ]);
});
