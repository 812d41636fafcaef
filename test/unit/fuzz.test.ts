/** Damaged input for the project's own parsers. The link has its own file, as it needs an engine. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../main/contract/refusal.ts';
import { Frame } from '../../main/engine/platform/shell/frame.ts';
import { fields } from '../../main/engine/platform/transport/ssh2/keys/wire.ts';
import { hostKeyOf, readPins, writePin } from '../../main/engine/platform/transport/host-keys/known-hosts.ts';
import { LiveShell } from '../../main/engine/features/terminals/live/live-shell.ts';
import { MARK } from '../../main/engine/features/terminals/live/shell-setup.ts';
import { inputOf } from '../../main/engine/features/terminals/input.ts';
import { bytes, damaged, inPieces, pieceSizes, runs } from '../support/fuzzing.ts';
import { scratchFolder } from '../support/scratch.ts';

const textFrom = (...words: string[]) =>
  fc.array(fc.constantFrom(...words), { maxLength: 10 }).map((parts) => parts.join(''));

describe('a damaged known_hosts', () => {
  const file = join(scratchFolder(), 'known_hosts');
  const keyOf = (fill: number) => hostKeyOf(fields('ssh-ed25519', Buffer.alloc(32, fill)));
  const lineOf = (hosts: string, fill: number) =>
    `${hosts} ssh-ed25519 ${keyOf(fill).blob.toString('base64')}\n`;
  const good = ['shop,db', '*', '@cert-authority *', '# shop', '[shop]:2222', 's*,!db'].map(lineOf).join('');
  const junk = damaged(fc.constant(Buffer.from(good)), [
    '\r',
    '\n',
    '\0',
    ' ',
    ',',
    '!',
    '*',
    '|1|',
    '@revoked ',
    '\ufeff',
    '=',
  ]);

  test('never hides a whole line, and vouches for no key that it does not spell out', async () => {
    const property = fc.asyncProperty(junk, junk, async (before, after) => {
      const whole = Buffer.concat([before, Buffer.from(`\n${lineOf('shop', 99)}`), after]);
      writeFileSync(file, whole);
      const { keys } = await readPins(file, 'shop', 22);
      expect(keys).toContainEqual(keyOf(99));
      for (const { blob } of keys) expect(whole.includes(blob.toString('base64'))).toBe(true);
    });
    await fc.assert(property, runs(200));
  });

  test('takes a pin, which is then the only one of its host and changes no other', async () => {
    const others = () =>
      Promise.all([readPins(file, 'db', 22), readPins(file, 'shop', 2222), readPins(file, 'sea', 22)]);
    const property = fc.asyncProperty(junk, async (content) => {
      writeFileSync(file, content);
      const before = await others();
      await writePin(file, 'shop', 22, keyOf(99));
      expect((await readPins(file, 'shop', 22)).keys, readFileSync(file, 'latin1')).toEqual([keyOf(99)]);
      expect(await others()).toEqual(before);
    });
    await fc.assert(property, runs(60));
  });
});

describe('marks in output', () => {
  test('a damaged stream reads the same however it is cut, and no mark gets into the output', async () => {
    const mark = '\x1e0123456789abcdef';
    const good = fc
      .tuple(bytes(20), bytes(40))
      .map(([greeting, output]) =>
        Buffer.concat([greeting, Buffer.from(`${mark} 42\n`), output, Buffer.from(`${mark} 0 note\nlate`)]),
      );
    function read(pieces: Iterable<Buffer>) {
      const frame = new Frame(mark);
      const output = Buffer.concat([...pieces].map((piece) => frame.push(piece)));
      return { output, opening: frame.opening, closing: frame.closing };
    }
    const property = fc.property(
      damaged(good, [mark, mark.slice(0, 9), '\x1e', '\n']),
      pieceSizes,
      (stream, sizes) => {
        const whole = read([stream]);
        expect(read(inPieces(stream, sizes))).toEqual(whole);
        expect(whole.output.includes(mark)).toBe(false);
        if (stream.toString('latin1').split(mark).length < 3) expect(whole.closing).toBeUndefined();
      },
    );
    await fc.assert(property, runs(1000));
  });

  test("nothing that a program prints ends its command in a terminal, or hides the shell's own mark", async () => {
    const token = 'the-token';
    const markOf = (given: string, rest: string) => `\x1b]${MARK};${given};${rest}\x07`;
    const forged = textFrom(
      markOf('other', 'end;0;/x'),
      markOf('', 'end;0;/'),
      markOf('other', 'hello;1;/dev/x'),
      '\x1b[?1049h',
      '\x1b[2J',
      '\x1bc',
      '\x1bP',
      'text\r\n',
    );
    const printed = damaged(
      forged.map((text) => Buffer.from(text)),
      ['\x1b]', `${MARK};`, ';', '\x07', '\x1b\\', '\x1b['],
    );
    const property = fc.asyncProperty(printed, pieceSizes, fc.nat(255), async (noise, sizes, code) => {
      const ended = Promise.withResolvers();
      const backend = new LiveShell({
        size: { cols: 40, rows: 5 },
        encoding: 'utf-8',
        title: '',
        launch: { token, marks: true, name: 'bash' },
        events: { changed() {}, ended: ended.resolve },
        host: {
          async openPty({ output, ended }) {
            const stream = [
              Buffer.from(markOf(token, 'start')),
              noise,
              Buffer.from(markOf(token, `end;${code};/a;b`)),
            ];
            for (const piece of inPieces(Buffer.concat(stream), sizes)) output(piece);
            ended({ code: 0, signal: null, lost: false });
            return { write() {} };
          },
        },
      });
      backend.follow(() => undefined);
      await backend.start(undefined, new AbortController().signal);
      await ended.promise;
      expect(backend.shell).toMatchObject({
        starts: 1,
        prompts: 1,
        running: false,
        exitCode: code,
        cwd: '/a;b',
      });
      expect(backend.process).toBeUndefined();
    });
    await fc.assert(property, runs(150));
  });
});

describe('references in the text for a terminal', () => {
  // What a secret or a file holds is never read as a reference again.
  const SECRET = 'hunter ${file:f} $&';
  const VALUE = 'token ${secret:KEY} $&';
  const LINES = ['one ${secret:KEY} ${env:LISTED}', 'two', 'three'];
  const content = Buffer.from(`\ufeff${LINES.join('\r\n')}\r\n`);

  async function typed(text: string, bracketedPaste: boolean) {
    let unread: Buffer[] = [];
    const local = {
      'local/describe': async ({ path }) => ({
        kind: path === 'f' ? 'file' : 'missing',
        size: content.length,
      }),
      'local/startRead': async () => ((unread = [content]), { transfer: 1 }),
      'local/read': async () => ({ data: unread.pop() ?? Buffer.alloc(0) }),
      'local/finish': async () => ({}),
    };
    const planning = {
      caller: { local, readVariable: async (name) => (name === 'LISTED' ? VALUE : expect.unreachable()) },
      servers: { localFolders: [] },
      server: { name: 'shop', secretNames: ['KEY'], variableNames: ['LISTED'] },
      secrets: { get: () => SECRET, addMasked: () => undefined },
    };
    const backend = { modes: { bracketedPaste }, screenState: () => ({ fullScreen: false }) };
    const { strokes, secrets } = await inputOf(planning, { terminal: 't1', text, enter: false }, backend);
    const joined = (side: 'data' | 'shown') =>
      strokes
        .map((stroke) => stroke[side])
        .join('')
        .replaceAll('\r', '\n');
    return { data: joined('data'), shown: joined('shown'), secrets: [...secrets] };
  }

  test('each stands for what it names, and the card shows a secret by its name', async () => {
    const same = (text: string) => ({ text, data: text, shown: text });
    const standsFor = (text: string, data: string, shown = data) => ({ text, data, shown });
    const part = fc.constantFrom(
      ...['a', ' ', '}', '$x', '${HOME}', '\nb', '\tc', 'é'].map(same),
      standsFor('${secret:KEY}', SECRET, '${secret:KEY}'),
      standsFor('$${secret:KEY}', '${secret:KEY}'),
      ...['$env:OTHER', '${env:-usual}', '${env:0:3}', '${env:ProgramFiles(x86)}', '$${env:-usual}'].map(
        same,
      ),
      standsFor('${env:LISTED}', VALUE, '${env:LISTED}'),
      standsFor('$${env:OTHER}', '${env:OTHER}'),
      standsFor('$$${env:OTHER}', '$${env:OTHER}'),
      standsFor('$${env:ProgramFiles(x86)}', '${env:ProgramFiles(x86)}'),
      standsFor('${file:f::2:2-3:3}', 'wo\nthr'),
      standsFor('$${file:f}', '${file:f}'),
      standsFor('${file:f}', LINES.join('\n')),
      standsFor('${file:f:2}', 'two'),
      standsFor('${file:f:2-}', 'two\nthree'),
      standsFor('${file:f:1-2}', LINES.slice(0, 2).join('\n')),
    );
    const property = fc.asyncProperty(fc.array(part), fc.boolean(), async (parts, pastes) => {
      const all = (side: string) => parts.map((one) => one[side]).join('');
      expect(await typed(all('text'), pastes)).toEqual({
        data: all('data'),
        shown: all('shown'),
        secrets: all('data').includes(SECRET) ? ['KEY'] : [],
      });
    });
    await fc.assert(property, runs(300));
  });

  test('a broken one is typed as it is or refused, and no secret is typed unannounced or shown', async () => {
    const text = textFrom(
      '$',
      '${secret:',
      '${file:',
      '${env:',
      '${secret:KEY}',
      'KEY',
      'f',
      '}',
      ':',
      '-',
      '0',
      '2',
      '\n',
      '\r',
      '\u2028',
      '\x03',
    );
    const property = fc.asyncProperty(text, fc.boolean(), async (given, pastes) => {
      const result = await typed(given, pastes).catch((error) => error);
      if (result instanceof Error) {
        expect(result).toBeInstanceOf(Refusal);
        return;
      }
      expect(result.shown).not.toContain('hunter');
      expect(result.data.includes('hunter')).toBe(result.secrets.length > 0);
      if (!given.includes('}')) expect(result.data).toBe(given.replace(/\r\n?/g, '\n'));
    });
    await fc.assert(property, runs(1000));
  });
});
