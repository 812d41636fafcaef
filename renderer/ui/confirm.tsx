import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { takeFocus } from './focus.ts';
import { Notice } from './notice.tsx';

interface Props {
  verb: string;
  onAnswer: (yes: boolean) => void;
  children: ReactNode;
}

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
          <Button variant="danger" onPress={() => onAnswer(true)}>
            {verb}
          </Button>
        </>
      }
    >
      {children}
    </Notice>
  );
}
