import { Eye, Hand, Keyboard, Lock } from 'lucide-react';
import { useRef, useState } from 'react';
import { sharing, type Sharing, type TerminalView } from '../../../main/contract/terminals.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { takeFocus } from '../../ui/focus.ts';
import { nameInSentence } from '../../ui/format.ts';
import { Dot } from '../../ui/layout.tsx';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';
import { whyCannotShare, statusOf } from './terminal-status.ts';

const modes = {
  private: { icon: Lock, label: 'Private' },
  watch: { icon: Eye, label: 'Watch' },
  type: { icon: Keyboard, label: 'Type: full shell' },
};

function hintFor(terminal: TerminalView, server: ServerView): string {
  if (terminal.passwordPrompt !== null) return 'Answer on the right, and the assistant keeps the keyboard.';
  if (terminal.sharing === 'type')
    return terminal.kind === 'shell'
      ? 'Any key that you press here takes it back.'
      : 'Take it back before you work there.';
  return (
    whyCannotShare('type', server) ??
    (terminal.sharing === 'watch'
      ? 'It must ask you before it types.'
      : 'Sharing shows the assistant this screen and what follows.')
  );
}

interface Props {
  terminal: TerminalView;
  server: ServerView;
  /** Gives the keyboard's focus a new place, as the button that has it goes. */
  onTakeBack: () => void;
}

/** Who sees this terminal and who types in it, with the owner's say in both. */
export function SharingBar({ terminal, server, onTakeBack }: Props) {
  const typeButton = useRef<HTMLButtonElement>(null);
  const [asking, setAsking] = useState(false);
  const action = useAction();
  const terminalId = terminal.id;
  const [tint, words] = statusOf(terminal);

  function share(mode: Sharing): void {
    setAsking(false);
    action.run(() => change('shareTerminal', { terminalId, sharing: mode }));
  }

  function answer(yes: boolean): void {
    typeButton.current?.focus();
    if (yes) share('type');
    else setAsking(false);
  }

  return (
    <>
      <div className={`terminal-bar sharing-bar ${tint} ${terminal.typing === 'assistant' ? 'typing' : ''}`}>
        <Dot tint={tint} />
        <span className="two-lines">
          <strong role="status">
            <SafeText text={terminal.kind === 'session' ? `${words}: ${terminal.target ?? ''}` : words} />
          </strong>
          <small>{hintFor(terminal, server)}</small>
        </span>
        {terminal.sharing === 'type' && (
          <Button
            variant="primary"
            icon={Hand}
            onPress={() => {
              onTakeBack();
              action.run(() => change('revokeLease', { terminalId }));
            }}
          >
            Take back
          </Button>
        )}
        <div className="segments" role="group" aria-label="What the assistant may do here">
          {sharing.options.map((mode) => (
            <Button
              key={mode}
              ref={mode === 'type' ? typeButton : null}
              variant="quiet"
              icon={modes[mode].icon}
              aria-pressed={terminal.sharing === mode}
              isDisabled={whyCannotShare(mode, server) !== null}
              onPress={() => (mode === 'type' ? setAsking(terminal.sharing !== 'type') : share(mode))}
            >
              {modes[mode].label}
            </Button>
          ))}
        </div>
      </div>
      <div className="terminal-notices stack">
        {asking && (
          <Notice
            tone="warning"
            action={
              <>
                <Button ref={takeFocus} onPress={() => answer(false)}>
                  Cancel
                </Button>
                <ClickGuardButton variant="danger" isPending={action.pending} onPress={() => answer(true)}>
                  Let it type
                </ClickGuardButton>
              </>
            }
          >
            <strong>This is a full shell on {nameInSentence(server)}.</strong> The assistant can do whatever
            you can do in this terminal. You are asked only about lines that look dangerous, and nothing can
            be undone.
          </Notice>
        )}
        <ReportNotice report={action.report} onDismiss={action.dismiss} />
      </div>
    </>
  );
}
