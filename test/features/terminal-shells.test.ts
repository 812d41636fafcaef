import { randomBytes } from 'node:crypto';
import { chownSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually } from '../support/scratch.ts';
import {
  nextPrompt,
  onServer,
  onThisComputer,
  openTerminal,
  type OpenTerminal,
  type Place,
} from './terminal-support.ts';

/** A slow start, a coloured prompt of two lines, and a history that the shell would write at once. */
const START_UP = {
  bash: [
    '.bashrc',
    String.raw`sleep 0.6; PS1='\[\e[32m\]top line\[\e[0m\]\nready> '; HISTFILE=~/.own_history; PROMPT_COMMAND='history -a'; export COLOUR=own`,
  ],
  zsh: [
    '.zshrc',
    String.raw`sleep 0.6; PROMPT=$'%F{green}top line%f\nready> '; HISTFILE=~/.own_history SAVEHIST=9; setopt inc_append_history; export COLOUR=own`,
  ],
  fish: [
    '.config/fish/config.fish',
    `status is-interactive; and sleep 0.6; set -gx COLOUR own
function fish_prompt; set_color green; echo top line; set_color normal; echo -n 'ready> '; end`,
  ],
} as const;

const places: [string, keyof typeof START_UP, () => Promise<Place>][] = [
  ['bash', 'bash', () => onServer()],
  ['zsh', 'zsh', () => onServer({ shell: 'zsh' })],
  ['fish', 'fish', () => onServer({ shell: 'fish' })],
  ['bash on this computer', 'bash', onThisComputer],
];

const linesOf = (text: string) => text.split('\n');

function steps(name: string, shell: keyof typeof START_UP, start: () => Promise<Place>) {
  const secret = `s${randomBytes(12).toString('hex')}`;
  let place: Place;
  let t: OpenTerminal;
  beforeAll(async () => {
    place = await start();
    const [file, text] = START_UP[shell];
    const { uid, gid } = statSync(place.home);
    mkdirSync(dirname(join(place.home, file)), { recursive: true });
    writeFileSync(join(place.home, file), text);
    chownSync(join(place.home, file), uid, gid);
    writeFileSync(
      join(place.home, 'long.txt'),
      Array.from({ length: 200 }, (_, n) => `row ${n + 1}\n`).join(''),
    );
    await place.app.owner('setNamedSecret', { serverId: place.app.serverId, name: 'KEY', value: secret });
    const env = { COLOUR: "it's given", GIVEN: '${secret:KEY}' };
    t = await openTerminal(place.app, { cwd: '/usr', env, ...(name !== shell && { shell }) });
  });
  afterAll(() => place.stop());

  test("it opens at the account's own prompt, with the folder and variables that were given", async () => {
    expect(t.opened.card.title).toContain('full shell');
    expect(t.opened.card.warnings).toContain('The terminal is given your secret KEY.');
    expect(t.opened.headers).toMatchObject({ state: 'at_prompt', cwd: '/usr' });
    expect(t.opened.body).toMatch(/top line\nready>\n$/);
    expect(linesOf((await t.send('echo "$COLOUR" $GIVEN')).body)).toContain("it's given [masked:KEY]");
  });

  test('a send waits through silence for the end, and gives the exit code and folder', async () => {
    const result = await t.send(`cd ~; sh -c 'sleep 0.6; echo late; exit 3'`);
    expect(result.headers).toMatchObject({
      status: 'done',
      ended_by: 'command_end',
      exit_code: '3',
      cwd: place.home,
    });
    expect(result.body).toBe(`ready> cd ~; sh -c 'sleep 0.6; echo late; exit 3'\nlate\ntop line\nready>\n`);
    expect((await t.send('')).headers.exit_code).toBeUndefined();
  });

  test('several lines run as one input, and a tab in them is never lost', async () => {
    if (shell === 'fish') expect((await t.send('echo a\tb')).body).toContain('fish drops a tab');
    const result = await t.send(
      `echo 'a${shell === 'fish' ? '_' : '\t'}b' | tr '\\t' _\nsleep 0.1\nsh -c 'exit 4'\n`,
    );
    expect(result.headers).toMatchObject({ ended_by: 'command_end', exit_code: '4' });
    expect(linesOf(result.body), result.text).toContain('a_b');
  });

  test('a y/N prompt is answered', async () => {
    const asked = await t.send(`sh -c 'printf "Go on? [y/N] "; read a; echo "got $a"'`);
    expect(asked.headers).toMatchObject({ ended_by: 'quiet', state: 'command_running' });
    expect(asked.headers.exit_code).toBeUndefined();
    expect(await t.send('y')).toMatchObject({
      headers: { exit_code: '0' },
      body: expect.stringContaining('got y'),
    });
  });

  test('a Python REPL with continuation lines works, and leaves the shell usable', async () => {
    const until = ['^>>> $', '^\\.\\.\\. $'];
    expect((await t.send('python3 -q', { until })).headers.matched).toBe(until[0]);
    expect((await t.send('for n in (6, 7):', { until })).headers.matched).toBe(until[1]);
    await t.send('  print(n * 7)', { until });
    expect((await t.send('', { until })).body).toBe('...\n42\n49\n>>>\n');
    expect((await t.press('ctrl+d')).headers).toMatchObject({ ended_by: 'command_end', exit_code: '0' });
  });

  test("the shell's own continuation is no end of a command", async () => {
    const open = await t.send('echo "one', shell === 'bash' ? {} : { quiet_ms: 300 });
    expect(open.headers.ended_by).toBe('quiet');
    expect(open.headers.exit_code).toBeUndefined();
    expect((await t.send('two" | tr a-z A-Z')).body).toContain('ONE\nTWO\n');
  });

  test('top, vim, less and a progress bar read as a person sees them', async () => {
    const top = await t.send('top', { until: 'PID +USER' });
    expect((await t.read()).body).toMatch(/load average[^]*PID +USER/);
    await t.send(undefined, { keys: ['q'], until: 'never' });
    const less = await t.send('less long.txt', { until: '^row 39$' });
    expect(less.headers.full_screen).toBe('yes');
    expect((await t.send(undefined, { keys: ['G'], until: 'END' })).body).toMatch(/^row 162\n[^]*row 200\n/);
    await t.send(undefined, { keys: ['q'], until: 'never' });
    await t.send('vim.tiny -N -u NONE -i NONE note.txt', { until: 'note.txt.*New' });
    await t.send('ihello', { keys: ['escape', '0', 'x'], until: '^ello$' });
    expect((await t.read()).body).toMatch(/^ello\n~\n/);
    expect((await t.send(':wq', { until: 'never' })).headers.exit_code).toBe('0');
    expect(readFileSync(join(place.home, 'note.txt'), 'utf8')).toBe('ello\n');
    const bar = await t.send(
      String.raw`sh -c 'for n in 1 5 10; do printf "\r\033[1m%s0%%\033[0m" $n; done; echo'`,
    );
    expect(linesOf(bar.body).slice(1, 3)).toEqual(['100%', 'top line']);
    expect(top.body + less.body + bar.body).not.toContain('\x1b');
  });

  test('a pattern is found when it comes at once, and not in the echo of the input', async () => {
    const quick = await t.send('echo ready-$COLOUR | tr a-z A-Z; cat', { until: ['never', 'READY-IT'] });
    expect(quick.headers).toMatchObject({ ended_by: 'until', matched: 'READY-IT' });
    await t.press('ctrl+c');
    const echoed = await t.send(`true ${'x'.repeat(130)} MARKER; sleep 0.2`, { until: 'MARKER' });
    expect(echoed.headers).toMatchObject({ ended_by: 'command_end', matched: 'none' });
  });

  test("a password prompt goes to the owner, and the assistant's text is refused there", async () => {
    const password = `p${randomBytes(8).toString('hex')}`;
    const asked = await t.send(`python3 -c 'import getpass; print("is", getpass.getpass("Kennwort: "))'`);
    expect(asked.headers).toMatchObject({ ended_by: 'password_prompt', state: 'awaiting_owner' });
    expect((await t.send('a-guess')).headers.refused).toBe('denied');
    const prompt = await nextPrompt(place.app);
    expect(prompt.terminalId).toBe(t.terminalId);
    await place.app.owner('answerPrompt', { id: prompt.id, value: password, remember: false });
    const after = await t.read({ until: '^is ' });
    expect(after.body).toContain('is [masked:typed-password]');
    expect((await t.read({ wait_s: 30 })).headers.exit_code).toBe('0');
    expect((await t.view()).leaseHolder).not.toBeNull();
  });

  test('a secret is masked where the line wraps in the middle of it', async () => {
    const typed = await place.app.approving(t.send(`echo ${'x'.repeat(96)} \${secret:KEY} | wc -c`));
    const printed = await t.send(`echo ${'y'.repeat(108)} $GIVEN`);
    const all = [typed, printed, await t.read(), await t.read({ view: 'history' })];
    expect(linesOf(typed.body)).toContain('123');
    for (const { text } of all) {
      expect(text).toContain('[masked:KEY]');
      for (const half of [secret.slice(0, 8), secret.slice(-8)]) expect(text).not.toContain(half);
    }
  });

  test('four sends at once run in order, and a nested repeat as a pattern stalls nothing', async () => {
    const results = await Promise.all(
      [1, 2, 3, 4].map((n) => t.send(`sleep 0.0${5 - n}; echo ${n} | tee -a order`)),
    );
    results.forEach(({ body }, index) => expect(linesOf(body)[1]).toBe(String(index + 1)));
    expect(readFileSync(join(place.home, 'order'), 'utf8')).toBe('1\n2\n3\n4\n');
    expect((await t.send(`echo ${'a'.repeat(60)}b`, { until: '(a+)+$' })).headers.matched).toBe('none');
  });

  test("closing leaves nothing in the account's histories or in the temporary folder", async () => {
    const folder = dirname(linesOf((await t.send('echo $PYTHONSTARTUP')).body)[1]!);
    expect(statSync(folder).mode & 0o777).toBe(0o700);
    expect((await t.send('exit 7')).headers).toMatchObject({ ended_by: 'closed', exit_code: '7' });
    await eventually(() => expect(statSync(folder, { throwIfNoEntry: false })).toBeUndefined());
    const files = readdirSync(place.home, { recursive: true, encoding: 'utf8' });
    expect(files.filter((file) => /hist|lesshst/.test(file))).toEqual([]);
  });
}

// Most of the time goes on waiting for silence, so the shells run side by side.
describe.concurrent.each(places)('a terminal with %s', (...place) => {
  describe('step by step', { concurrent: false }, () => steps(...place));
});
