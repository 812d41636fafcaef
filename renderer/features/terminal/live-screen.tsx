import { Search } from 'lucide-react';
import { useEffect, useEffectEvent, useImperativeHandle, useRef, useState, type Ref } from 'react';
import { useStore } from 'zustand';
import type { TerminalView } from '../../../main/contract/terminals.ts';
import { counted } from '../../../main/contract/words.ts';
import { Button } from '../../ui/button.tsx';
import { takeFocus } from '../../ui/focus.ts';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { FindBar } from './find-bar.tsx';
import { useAppearance, useTheme } from './appearance.ts';
import { IS_MAC, Screen } from './screen.ts';

const keys = (letter: string) => (IS_MAC ? `⌘${letter}` : `Ctrl+Shift+${letter}`);

function LinkTarget({ screen }: { screen: Screen }) {
  const link = useStore(screen.store, (state) => state.link);
  if (!link) return null;
  return (
    <p className="link-target" role="tooltip">
      {IS_MAC ? '⌘' : 'Ctrl'}+click opens <strong>{link.host}</strong> in your browser
      <code className="one-line">{link.href}</code>
    </p>
  );
}

function ScreenNotices({ screen }: { screen: Screen }) {
  const problem = useStore(screen.store, (state) => state.problem);
  const paste = useStore(screen.store, (state) => state.pendingPaste);
  return (
    <div className="terminal-notices stack">
      {problem !== null && (
        <ReportNotice
          report={{ ok: false, message: problem }}
          onDismiss={() => screen.store.setState({ problem: null })}
        />
      )}
      {paste !== null && (
        <Notice
          tone="warning"
          action={
            <>
              <Button ref={takeFocus} onPress={() => screen.answerPaste(false)}>
                Cancel
              </Button>
              <Button onPress={() => screen.answerPaste(true)}>Paste</Button>
            </>
          }
        >
          <strong>Paste {counted(paste.trimEnd().split(/\r\n?|\n/).length, 'line')}?</strong> This program
          takes each line as if you had typed it and pressed Enter.
        </Notice>
      )}
    </div>
  );
}

interface Props {
  ref: Ref<Pick<Screen, 'focus'>>;
  terminal: TerminalView;
  /** While a card takes up space. A narrower terminal would cut off the very line or prompt that it asks about. */
  keepWidth: boolean;
  onShortcut: (shortcut: 'new' | 'leave') => void;
}

/** Give it the terminal's id as its key: it shows one terminal for all its life. */
export function LiveScreen({ ref, terminal, keepWidth, onShortcut }: Props) {
  const [screen] = useState(() => new Screen(terminal.id));
  useImperativeHandle(ref, () => screen, [screen]);
  const [finding, setFinding] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  const findField = useRef<HTMLInputElement>(null);
  const theme = useTheme();
  const { fontSize, screenReader } = useAppearance();
  const fittingSize = useStore(screen.store, (state) => state.fittingSize);
  const { size } = terminal;
  const ended = terminal.ended !== null;

  function find(): void {
    setFinding(true);
    findField.current?.select();
  }
  const shortcut = useEffectEvent((name: 'find' | 'new' | 'leave') =>
    name === 'find' ? find() : onShortcut(name),
  );
  // A stray key must not take a terminal from the assistant, nor leave a password field for a server.
  const mayTakeFocus = useEffectEvent(
    () =>
      terminal.openedBy === null && terminal.sharing !== 'type' && !document.activeElement?.matches('input'),
  );

  useEffect(() => {
    screen.configure({ theme, fontSize, screenReaderMode: screenReader, disableStdin: ended });
  }, [screen, theme, fontSize, screenReader, ended]);
  useEffect(() => screen.keepWidth(keepWidth ? size.cols : null), [screen, keepWidth, size.cols]);
  useEffect(() => {
    if (!frame.current) return;
    const close = screen.open(frame.current, (name) => shortcut(name));
    if (mayTakeFocus()) screen.focus();
    return close;
  }, [screen]);

  return (
    <>
      <ScreenNotices screen={screen} />
      <div className={`terminal-area ${ended ? 'ended' : ''}`} style={{ background: theme.background }}>
        <div ref={frame} className="terminal-frame" />
        {finding && (
          <FindBar
            ref={findField}
            screen={screen}
            onClose={() => {
              setFinding(false);
              screen.focus();
            }}
          />
        )}
        <LinkTarget screen={screen} />
      </div>
      <footer className="terminal-footer row">
        <small className="one-line grow">
          {keys('L')} leaves the terminal · {keys('C')} copies · {keys('V')} pastes
        </small>
        {fittingSize && !ended && (fittingSize.cols !== size.cols || fittingSize.rows !== size.rows) && (
          <Button variant="quiet" onPress={() => screen.fit({ evenIfKept: true })}>
            Fit to the window
          </Button>
        )}
        <small className="figures">
          {size.cols} × {size.rows}
        </small>
        <Button variant="quiet" icon={Search} onPress={find}>
          Find
        </Button>
      </footer>
    </>
  );
}
