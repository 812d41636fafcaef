import { describe, expect, it } from 'vitest';
import { packageCommand } from '../../main/engine/features/commands/system/package-commands.ts';
import { packageChanges, readPackages, stepOf } from '../../main/engine/features/commands/system/packages.ts';
import { readSimulation } from '../../main/engine/features/commands/system/simulation.ts';

const commandOf = (line: string) => packageCommand(line.split(' '));

describe('the simulation of a package command', () => {
  it.each([
    [
      'apt-get -yqq --no-install-recommends install nginx php8.2-fpm=2:8.2+93',
      'install --no-install-recommends nginx php8.2-fpm=2:8.2+93',
    ],
    ['/usr/bin/apt upgrade -y -o Dpkg::Options::=--force-confold', 'upgrade --with-new-pkgs'],
    ['apt-get install -t bookworm-backports ./a.deb', 'install -t=bookworm-backports ./a.deb'],
    ['dnf -y install --enablerepo epel @web', '--cacheonly install --enablerepo=epel @web'],
    ['apk add --no-cache curl', '--simulate add curl'],
  ])('of %s ends in %s', (line, end) => {
    const found = commandOf(line);
    expect(typeof found === 'object' && found.simulation.replaceAll("'", '').slice(-end.length)).toBe(end);
  });

  it.each([
    'apt-get install -o APT::Install::Pre-Invoke::=id a',
    'apt-get install -oDir::Bin::dpkg=/srv/x a',
    'apt-get install -t -o Dir::Bin::dpkg=/srv/x a',
    'apt-get install -c /srv/apt.conf a',
    'apt-get install --solver x a',
    'apt-get install --no-simulate a',
    'apt-get source --compile a',
    './apt-get install a',
    'dpkg -i --pre-invoke=id a.deb',
    'dnf install --setopt=pluginpath=/srv a',
    'dnf install https://example.org/a.rpm',
    'dnf shell script',
    'apk add -X https://example.org a',
  ])('does not exist for %s', (line) => {
    expect(commandOf(line)).toBeUndefined();
  });
});

describe('what a package manager prints', () => {
  const read = (...given: Parameters<typeof readSimulation>) => {
    const found = readSimulation(...given);
    if ('failure' in found) return found.failure;
    return found.steps.map(({ action, name, from = '-', to = '-' }) => `${action} ${name} ${from} ${to}`);
  };

  it('is read for dnf 4', () => {
    const output = `Dependencies resolved.
================================================================================
 Package                Architecture    Version           Repository       Size
================================================================================
Installing:
 shopd                  noarch          1.0-1             local           6.3 k
     replacing  oldshop.noarch 0.9-1
Upgrading:
 a-package-with-a-name-that-is-too-long
                        x86_64          1:2.0-1           local           6.1 k
Removing dependent packages:
 theme                  noarch          1.0-1             @local            6  

Transaction Summary
================================================================================
Install  1 Package
Operation aborted.`;
    expect(read('dnf', output, 1)).toEqual([
      'install shopd - 1.0-1',
      'remove oldshop 0.9-1 -',
      'upgrade a-package-with-a-name-that-is-too-long - 1:2.0-1',
      'remove theme 1.0-1 -',
    ]);
    expect(read('dnf', 'No match for argument: x\nError: Unable to find a match: x', 1)).toBe(
      'Unable to find a match: x',
    );
  });

  it('is read for dnf 5', () => {
    const output = `Updating and loading repositories:
Repositories loaded.
Package              Arch   Version      Repository      Size
Upgrading:
 shopd               x86_64 2:1.1-1.fc41 updates     22.9 MiB
   replacing shopd   x86_64 2:1.0-2.fc41 fedora      22.9 MiB

Transaction Summary:
 Upgrading:          1 package`;
    expect(read('dnf', output, 1)).toEqual(['upgrade shopd 2:1.0-2.fc41 2:1.1-1.fc41']);
  });

  it('is read for apk', () => {
    const output = `( 1/12) Upgrading musl (1.2.3-r4 -> 1.2.3-r10)
( 2/12) Installing libstdc++@edge (12.2.1_git20220924-r4)
(12/12) Purging m4 (1.4.19-r1)
OK: 12 MiB in 20 packages`;
    expect(read('apk', output, 0)).toEqual([
      'upgrade musl 1.2.3-r4 1.2.3-r10',
      'install libstdc++ - 12.2.1_git20220924-r4',
      'remove m4 1.4.19-r1 -',
    ]);
  });

  it('counts for nothing after a failure', () => {
    expect(read('apt', 'Inst a (1.0 local [all])\nE: Broken packages', 100)).toBe('Broken packages');
    expect(read('apt', 'Inst a (1.0 local [all])', 124)).toMatch(/no answer within/);
  });
});

describe('lists of packages', () => {
  const list = (...lines: string[]) =>
    readPackages(['stamp', 'dnf', ...lines.map((line) => `${line} installed`), 'end'].join('\n'))!;

  it('differ by version and architecture, and a second kernel replaces none', () => {
    const before = list('kernel x86_64 6.1', 'zlib x86_64 1', 'old noarch 1');
    const after = list(
      'kernel x86_64 6.1',
      'kernel x86_64 6.2',
      'zlib i686 2',
      'zlib x86_64 2',
      'gpg-pubkey (none) 1',
    );
    expect(packageChanges(before, after).map((one) => [one.name, one.arch, one.before, one.after])).toEqual([
      ['kernel', 'x86_64', null, '6.2'],
      ['zlib', 'i686', null, '2'],
      ['zlib', 'x86_64', '1', '2'],
      ['old', 'noarch', '1', null],
    ]);
  });

  it('are not used when cut short', () => {
    expect(readPackages('stamp\napt\na all 1 installed\n')).toBeUndefined();
  });

  it.each([
    ['1.9', '1.10'],
    ['1.0~rc1', '1.0'],
    ['9.0', '1:1.0'],
    ['1.0-9', '1.0.1-1'],
    ['3.0-1', '3.0-1+deb12u1'],
  ])('have %s before %s', (older, newer) => {
    expect([stepOf('a', older, newer).action, stepOf('a', newer, older).action]).toEqual([
      'upgrade',
      'downgrade',
    ]);
  });
});
