import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { Notice } from './notice.tsx';

interface Props {
  verb: string;
  onAnswer: (yes: boolean) => void;
  children: ReactNode;
}

// Unlike React Aria's autoFocus, this also scrolls the question into view.
export const takeFocus = (button: HTMLButtonElement | null) => button?.focus();

/** Asks in place. A modal dialog would cover a waiting approval and Stop everything. */
export function Confirm({ verb, onAnswer, children }: Props) {
  return (
    <Notice
      tone="warning"
      action={
        <>
          <Button ref={takeFocus} onPress={() => onAnswer(false)}>
            Keep it
          </Button>
          <Button look="danger" onPress={() => onAnswer(true)}>
            {verb}
          </Button>
        </>
      }
    >
      {children}
    </Notice>
  );
}
