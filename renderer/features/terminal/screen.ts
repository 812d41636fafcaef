/** One xterm.js on the page, joined to a terminal of the engine. It reports through its store. */
import './adopted-style.ts';
import { FitAddon } from '@xterm/addon-fit';
import { SearchAddon } from '@xterm/addon-search';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { WebLinksAddon } from '@xterm/addon-web-links';
import { Terminal, type ITerminalOptions } from '@xterm/xterm';
import { createStore } from 'zustand';
import { limits } from '../../../main/contract/limits.ts';
import { messageOf } from '../../../main/contract/refusal.ts';
import type { TerminalSize } from '../../../main/contract/terminals.ts';
import { ask } from '../../state/engine.ts';
import { streamTerminal } from './stream.ts';
import { pasteable, shortcutOf, type Shortcut } from './input.ts';

export const IS_MAC = navigator.userAgent.includes('Macintosh');
export const MATCH_LIMIT = 1000;
const FIT_AFTER_MS = 60;

interface ScreenState {
  problem: string | null;
  /** Where the link under the pointer really leads, whatever its text says. */
  link: URL | null;
  /** A paste whose lines would each run at once, until the owner confirms it. */
  pendingPaste: string | null;
  /** The size that would fill the frame. */
  fittingSize: TerminalSize | null;
}

export class Screen {
  readonly search = new SearchAddon({ highlightLimit: MATCH_LIMIT });
  readonly store = createStore<ScreenState>(() => ({
    problem: null,
    link: null,
    pendingPaste: null,
    fittingSize: null,
  }));

  readonly #terminalId: number;
  readonly #xterm: Terminal;
  readonly #fit = new FitAddon();
  #fitTimer: number | undefined;
  #keptCols: number | null = null;

  constructor(terminalId: number) {
    this.#terminalId = terminalId;
    const links = {
      activate: (event: MouseEvent, link: string) => {
        if (event.button === 0 && (IS_MAC ? event.metaKey : event.ctrlKey))
          this.#follow(link).catch(this.#fail);
      },
      hover: (_event: MouseEvent, link: string) => this.store.setState({ link: URL.parse(link) }),
      leave: () => this.store.setState({ link: null }),
    };
    this.#xterm = new Terminal({
      // For Unicode 11 and the marks of a search.
      allowProposedApi: true,
      scrollback: limits.terminalScrollback,
      fontFamily: getComputedStyle(document.documentElement).getPropertyValue('--mono'),
      lineHeight: 1.15,
      minimumContrastRatio: 4.5,
      // That would type arrow keys, and so take the terminal back by a click.
      altClickMovesCursor: false,
      macOptionClickForcesSelection: true,
      linkHandler: links,
    });
    const addons = [this.#fit, this.search, new Unicode11Addon(), new WebLinksAddon(links.activate, links)];
    for (const addon of addons) this.#xterm.loadAddon(addon);
    this.#xterm.unicode.activeVersion = '11';
    this.#xterm.onData((data) => this.#type(data, false));
    this.#xterm.onBinary((data) => this.#type(data, true));
  }

  /** Shows it in `frame`, once. Returns a function that closes it. */
  open(frame: HTMLElement, onShortcut: (shortcut: 'find' | 'new' | 'leave') => void): () => void {
    const closed = new AbortController();
    const { signal } = closed;
    this.#xterm.open(frame);
    this.#xterm.attachCustomKeyEventHandler((event) => this.#isForProgram(event, onShortcut));
    frame.addEventListener('paste', (event) => this.#offerPaste(event), { capture: true, signal });
    const frameSize = new ResizeObserver(() => this.fit());
    frameSize.observe(frame, { box: 'border-box' });

    // A hidden page gets few timers, and its slow acknowledgements would hold the program back.
    let stopStream: (() => void) | null = null;
    const streamWhileVisible = () => {
      stopStream?.();
      stopStream = document.hidden ? null : streamTerminal(this.#xterm, this.#terminalId, this.#fail);
    };
    document.addEventListener('visibilitychange', streamWhileVisible, { signal });
    streamWhileVisible();

    return () => {
      closed.abort();
      frameSize.disconnect();
      clearTimeout(this.#fitTimer);
      stopStream?.();
      this.#xterm.dispose();
    };
  }

  configure(
    options: Pick<ITerminalOptions, 'theme' | 'fontSize' | 'screenReaderMode' | 'disableStdin'>,
  ): void {
    const refit = options.fontSize !== this.#xterm.options.fontSize;
    this.#xterm.options = options;
    if (refit) this.fit();
  }

  focus(): void {
    this.#xterm.focus();
  }

  keepWidth(cols: number | null): void {
    this.#keptCols = cols;
  }

  /** Asks the engine for the size that fills the frame. xterm.js follows when that size comes back in the stream. */
  fit({ evenIfKept = false } = {}): void {
    clearTimeout(this.#fitTimer);
    this.#fitTimer = window.setTimeout(() => {
      const measured = this.#fit.proposeDimensions();
      if (!measured || !(measured.cols > 0 && measured.rows > 0) || this.#xterm.options.disableStdin) return;
      const fittingSize = { cols: Math.min(measured.cols, 1000), rows: Math.min(measured.rows, 500) };
      const size =
        this.#keptCols === null || evenIfKept ? fittingSize : { ...fittingSize, cols: this.#keptCols };
      ask('resizeTerminal', { terminalId: this.#terminalId, size }).then(
        () => this.store.setState({ fittingSize: fittingSize }),
        this.#fail,
      );
    }, FIT_AFTER_MS);
  }

  answerPaste(yes: boolean): void {
    const text = this.store.getState().pendingPaste;
    this.store.setState({ pendingPaste: null });
    if (yes && text !== null) this.#xterm.paste(text);
    this.focus();
  }

  readonly #fail = (error: unknown) => this.store.setState({ problem: messageOf(error) });

  #type(data: string, binary: boolean): void {
    ask('typeInTerminal', { terminalId: this.#terminalId, data, binary }).catch(this.#fail);
  }

  async #follow(link: string): Promise<void> {
    if (await window.gatehouse.openLink(link)) return;
    throw new Error('That link was not opened. Only http and https links without a user name in them are.');
  }

  #offerPaste(event: ClipboardEvent): void {
    event.preventDefault();
    event.stopPropagation();
    const text = pasteable(event.clipboardData?.getData('text/plain') ?? '');
    if (!this.#xterm.modes.bracketedPasteMode && /[\r\n]/.test(text.trimEnd()))
      this.store.setState({ pendingPaste: text });
    else if (text !== '') this.#xterm.paste(text);
  }

  /** xterm.js cancels each key that it sends, and the menu's accelerators get only the keys that are left. */
  #isForProgram(
    event: KeyboardEvent,
    onShortcut: (shortcut: Exclude<Shortcut, 'copy' | 'paste'>) => void,
  ): boolean {
    // Alt on its own would move the focus to the menu bar.
    if (event.key === 'Alt') event.preventDefault();
    const shortcut = shortcutOf(event, IS_MAC);
    if (shortcut === null) return true;
    // The browser pastes by itself. The page is not allowed to read the clipboard.
    if (shortcut === 'paste' || event.type !== 'keydown') return false;
    event.preventDefault();
    if (shortcut !== 'copy') onShortcut(shortcut);
    else if (this.#xterm.hasSelection())
      navigator.clipboard.writeText(this.#xterm.getSelection()).catch(this.#fail);
    return false;
  }
}
