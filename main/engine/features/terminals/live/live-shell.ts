/** A program on a pseudo-terminal, with its screen. The program is paused while the screen or the window lags. */
import iconv from 'iconv-lite';
import type { TerminalSize } from '../../../../contract/terminals.ts';
import { query } from '../../../platform/shell/capture.ts';
import type { Host } from '../../../platform/hosts/host.ts';
import type { Pty } from '../../../platform/hosts/pty.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { Decoder } from '../../../platform/output/decode.ts';
import type { Launch } from './launch.ts';
import { Screen } from './screen.ts';
import { MARK } from './shell-setup.ts';
import {
  hidesLine,
  type ShellState,
  type LineSink,
  type TerminalBackend,
  type BackendEvents,
} from './backend.ts';
import { Viewer, type Show } from './viewer.ts';

const UNPARSED_CHARACTERS = 128 * 1024;
const TITLE_CHARACTERS = 200;

export interface ShellOptions {
  host: Host;
  size: TerminalSize;
  encoding: string;
  title: string;
  launch?: Launch;
  events: BackendEvents;
}

export class LiveShell implements TerminalBackend {
  readonly kind = 'shell';
  readonly takesSecrets = true;
  readonly shell: ShellState | undefined;
  title: string;
  changedAt = performance.now();
  /** Known for a shell that Gatehouse launched. */
  process: { pid: number; tty: string } | undefined;
  readonly #options: ShellOptions;
  readonly #screen: Screen;
  #pty: Pty | undefined;
  #viewer: Viewer | undefined;
  #unparsed = 0;
  #paused = false;
  #closed = false;
  #marksStarts = true;
  #lastCode: number | undefined;

  constructor(options: ShellOptions) {
    this.#options = options;
    this.title = options.title;
    this.#screen = new Screen(options.size);
    if (options.launch?.marks)
      this.shell = {
        name: options.launch.name,
        running: true,
        entered: false,
        starts: 0,
        prompts: 0,
        promptAt: 0,
        exitCode: undefined,
        cwd: undefined,
      };
    const { xterm } = this.#screen;
    xterm.onData((reply) => this.#pty?.write(reply));
    xterm.onTitleChange((title) => (this.title = title.slice(0, TITLE_CHARACTERS) || options.title));
    xterm.parser.registerOscHandler(MARK, (mark) => (this.#readMark(mark), true));
  }

  async start(run: string[] | undefined, signal: AbortSignal): Promise<void> {
    const { host, size, encoding, events } = this.#options;
    const decoder = new Decoder(encoding);
    this.#pty = await host.openPty(
      {
        size,
        ...(run && { run }),
        local: this.#options.launch?.local,
        output: (chunk) => this.#take(decoder.write(chunk)),
        ended: ({ code, signal: killer, lost }) => {
          const how = killer ? `was ended by ${killer}` : code === null ? 'ended' : `ended with code ${code}`;
          const message = lost ? 'The connection was lost.' : `The shell ${how}.`;
          // Its last output may not be parsed yet.
          this.#screen.xterm.write('', () => events.ended({ exitCode: code, message, lost }));
        },
      },
      signal,
    );
    if (this.#closed) this.#pty.close();
  }

  get size(): TerminalSize {
    return this.#screen.size;
  }

  get modes() {
    const { applicationCursorKeysMode, bracketedPasteMode } = this.#screen.xterm.modes;
    return { applicationKeys: applicationCursorKeysMode, bracketedPaste: bracketedPasteMode };
  }

  follow(sink: LineSink | undefined): void {
    this.#screen.follow(sink);
  }

  refresh(): Promise<void> {
    return Promise.resolve();
  }

  screenState() {
    return this.#screen.screenState();
  }

  commit(all?: boolean): void {
    this.#screen.commit(all);
  }

  async hidesInput(signal: AbortSignal): Promise<boolean> {
    if (!this.process || this.#closed) return false;
    const access = { signal, reserve: true };
    const { stdout } = await query(this.#options.host, access, `stty -a <${quote(this.process.tty)}`);
    return hidesLine(stdout.toString());
  }

  type(data: string | Buffer): Promise<void> {
    if (this.shell && data.includes('\r')) {
      this.shell.entered = true;
      this.shell.running ||= !this.#marksStarts;
    }
    this.#pty?.write(typeof data === 'string' ? iconv.encode(data, this.#options.encoding) : data);
    return Promise.resolve();
  }

  resize(size: TerminalSize): void {
    if (size.cols === this.size.cols && size.rows === this.size.rows) return;
    this.#viewer?.flush();
    this.#screen.resize(size);
    this.#viewer?.flush();
    this.#pty?.resize(size);
  }

  attach(viewer: string, show: Show): void {
    this.#viewer?.close();
    this.#viewer = new Viewer(viewer, this.#screen, show, () => this.#applyBackpressure());
    this.#applyBackpressure();
  }

  acknowledge(viewer: string, characters: number): void {
    if (this.#viewer?.id === viewer) this.#viewer.acknowledge(characters);
  }

  detach(viewer: string): void {
    if (this.#viewer?.id !== viewer) return;
    this.#viewer.close();
    this.#viewer = undefined;
    this.#applyBackpressure();
  }

  close(): void {
    this.#closed = true;
    this.#pty?.close();
  }

  #take(text: string): void {
    if (this.#closed) return;
    this.#unparsed += text.length;
    this.#screen.write(text, (part) => {
      this.#unparsed -= part.length;
      this.changedAt = performance.now();
      this.#viewer?.add(part);
      this.#applyBackpressure();
      this.#options.events.changed();
    });
    this.#applyBackpressure();
  }

  #applyBackpressure(): void {
    const limit = this.#paused ? UNPARSED_CHARACTERS / 2 : UNPARSED_CHARACTERS;
    const pause = this.#unparsed > limit || (this.#viewer?.isBehind ?? false);
    if (!this.#pty || pause === this.#paused) return;
    this.#paused = pause;
    if (pause) this.#pty.pause();
    else this.#pty.resume();
  }

  #readMark(mark: string): void {
    const [token, what, number, ...rest] = mark.split(';');
    if (token === undefined || token !== this.#options.launch?.token) return;
    if (what === 'hello') this.process ??= { pid: Number(number), tty: rest.join(';') };
    if (what === 'hello' || !this.shell) return;
    const ran = this.shell.running;
    this.#screen.settle(what === 'start' && !ran);
    this.shell.running = what === 'start';
    if (what === 'start') {
      this.shell.starts++;
      return;
    }
    this.#marksStarts = what !== 'bare';
    this.shell.prompts++;
    this.shell.promptAt = performance.now();
    this.shell.entered = false;
    // After a line that runs nothing, such as a comment, the shell repeats the code that it had.
    const code = number ? Number(number) : undefined;
    this.shell.exitCode = ran || code !== this.#lastCode ? code : undefined;
    this.#lastCode = code;
    this.shell.cwd = rest.join(';');
  }
}
