import { Layers, Palette, Plus, SquareTerminal, X } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import type { TerminalView } from '../../../main/contract/terminals.ts';
import { change } from '../../state/engine.ts';
import { chooseTerminal, useChosenTerminals, type ServerProps } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { formatMoment, nameInSentence } from '../../ui/format.ts';
import { Dot, Empty, Loading } from '../../ui/layout.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { countWaiting } from '../waiting/waiting-panel.tsx';
import { LiveScreen } from './live-screen.tsx';
import { AppearanceBar } from './appearance-bar.tsx';
import { Sessions } from './sessions.tsx';
import { SharingBar } from './sharing-bar.tsx';
import { isShared, sharingSourcesOf, statusOf } from './terminal-status.ts';

/** Until the screen has measured its frame. */
const FIRST_SIZE = { cols: 100, rows: 30 };

const revealCurrent = (element: HTMLElement | null) =>
  element?.scrollIntoView({ block: 'nearest', inline: 'nearest' });

function TerminalButton({
  number,
  terminal,
  current,
  onClose,
}: {
  terminal: TerminalView;
  /** Tells private terminals apart, which have no name. */
  number: number;
  current: boolean;
  onClose: () => void;
}) {
  const { id, serverId, name, title, openedBy } = terminal;
  return (
    <li ref={current ? revealCurrent : null} className="terminal-item">
      <Button
        variant="quiet"
        aria-current={current || undefined}
        onPress={() => chooseTerminal(serverId, id)}
      >
        <Dot tint={statusOf(terminal)[0]} />
        <strong>{name ?? number}</strong>
        <span className="one-line">
          <SafeText text={openedBy === null ? title : `${openedBy}: ${title}`} />
        </span>
      </Button>
      <Button variant="quiet" icon={X} aria-label={`Close terminal ${name ?? number}`} onPress={onClose} />
    </li>
  );
}

function EndedBar({ ended, onClose }: { ended: NonNullable<TerminalView['ended']>; onClose: () => void }) {
  return (
    <div className="terminal-bar sharing-bar neutral">
      <Dot tint={ended.exitCode ? 'bad' : 'neutral'} />
      <span className="two-lines" role="status">
        <strong>This terminal ended at {formatMoment(ended.at)}</strong>
        <small>
          <SafeText text={ended.message} />
        </small>
      </span>
      <Button onPress={onClose}>Close</Button>
    </div>
  );
}

export function TerminalTab({ state, server }: ServerProps) {
  const serverId = server.id;
  const terminals = state.terminals.filter((each) => each.serverId === serverId);
  const chosen = useChosenTerminals((choices) => choices[serverId]);
  const shown =
    chosen === 'sessions' ? undefined : (terminals.find(({ id }) => id === chosen) ?? terminals.at(-1));
  const shownId = shown?.id;
  const [showAppearance, setShowAppearance] = useState(false);
  const [closingId, setClosingId] = useState<number | null>(null);
  const opening = useAction();
  const closing = useAction();
  const screen = useRef<{ focus: () => void }>(null);
  const terminalList = useRef<HTMLUListElement>(null);

  // A terminal that the assistant opens later must not replace the one that the owner is looking at.
  useEffect(() => {
    if (shownId !== undefined && shownId !== chosen) chooseTerminal(serverId, shownId);
  }, [serverId, shownId, chosen]);

  function open(target?: string): void {
    opening.run(async () => {
      const size = shown?.kind === 'shell' ? shown.size : FIRST_SIZE;
      chooseTerminal(serverId, (await change('openTerminal', { serverId, size, target })).terminalId);
    });
  }
  const close = (terminalId: number) => closing.run(() => change('closeTerminal', { terminalId }));
  function askToClose({ id, ended, target }: TerminalView): void {
    // Nothing is lost with one that has ended, or whose session lives on.
    if (ended || target !== null) close(id);
    else {
      chooseTerminal(serverId, id);
      setClosingId(id);
    }
  }
  const leave = () => terminalList.current?.querySelector<HTMLElement>('[aria-current]')?.focus();

  return (
    <>
      <div className="terminal-bar terminal-list">
        <ul ref={terminalList} aria-label="Terminals">
          {terminals.map((each, index) => (
            <TerminalButton
              number={index + 1}
              key={each.id}
              terminal={each}
              current={each === shown}
              onClose={() => askToClose(each)}
            />
          ))}
        </ul>
        <Button
          variant={terminals.length > 0 ? 'quiet' : 'primary'}
          icon={Plus}
          isPending={opening.pending}
          onPress={() => open()}
        >
          New terminal
        </Button>
        <span className="grow" />
        <Button
          variant="quiet"
          icon={Layers}
          aria-pressed={chosen === 'sessions'}
          onPress={() => chooseTerminal(serverId, 'sessions')}
        >
          tmux and screen
        </Button>
        <Button
          variant="quiet"
          icon={Palette}
          aria-label="Appearance"
          aria-expanded={showAppearance}
          onPress={() => setShowAppearance(!showAppearance)}
        />
      </div>
      {showAppearance && <AppearanceBar />}
      <div className="terminal-notices stack">
        <ReportNotice report={opening.report} onDismiss={opening.dismiss} />
        <ReportNotice report={closing.report} onDismiss={closing.dismiss} />
        {closingId === shownId && (
          <Confirm
            verb="Close it"
            onAnswer={(yes) => {
              setClosingId(null);
              if (yes) close(closingId);
            }}
          >
            <strong>Close this terminal?</strong> That ends what runs in it.
          </Confirm>
        )}
      </div>
      {chosen === 'sessions' && <Sessions state={state} server={server} onOpen={open} />}
      {shown && (
        <section key={shown.id} className="terminal-pane" aria-label="Terminal">
          {shown.ended ? (
            <EndedBar ended={shown.ended} onClose={() => close(shown.id)} />
          ) : (
            sharingSourcesOf(shown, terminals).map((each) => (
              <SharingBar
                key={each.id}
                terminal={each}
                server={server}
                onTakeBack={() => (screen.current ? screen.current.focus() : leave())}
              />
            ))
          )}
          {shown.kind === 'shell' ? (
            <LiveScreen
              ref={screen}
              terminal={shown}
              keepWidth={countWaiting(state) > 0 && sharingSourcesOf(shown, terminals).some(isShared)}
              onShortcut={(name) => (name === 'new' ? open() : leave())}
            />
          ) : (
            !shown.ended && <SharedWindow terminal={shown} onOpen={open} />
          )}
        </section>
      )}
      {!shown &&
        chosen !== 'sessions' &&
        (opening.pending ? (
          <Loading>Opening a terminal…</Loading>
        ) : (
          <Empty icon={SquareTerminal} title="No terminal is open">
            Your terminals on {nameInSentence(server)} are private until you share them. Those that an
            assistant opens appear here too.
          </Empty>
        ))}
    </>
  );
}

function SharedWindow({
  terminal: { target },
  onOpen,
}: {
  terminal: TerminalView;
  onOpen: (target: string) => void;
}) {
  if (target === null) return null;
  return (
    <div className="empty shared-window">
      <Layers />
      <strong>
        <SafeText text={target} /> is shared
      </strong>
      <p className="hint">
        The assistant reads this window and its scrollback from outside, so nothing moves on your screen.
      </p>
      <Button icon={SquareTerminal} onPress={() => onOpen(target)}>
        Open it here
      </Button>
    </div>
  );
}
