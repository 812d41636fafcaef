import type { ReactNode } from 'react';
import { Button } from '../../ui/button.tsx';
import { takeFocus } from '../../ui/focus.ts';
import { Form } from '../../ui/form.tsx';
import { SafeText } from '../../ui/safe-text.tsx';

interface Props {
  title: string;
  /** The buttons after Cancel. */
  buttons: ReactNode;
  /** Without it, this is a question, and Cancel has the focus. */
  onSubmit?: () => void;
  onCancel: () => void;
  children: ReactNode;
}

/** Asks in place. A modal dialog would cover a waiting approval and Stop everything. */
export function Panel({ title, buttons, onSubmit, onCancel, children }: Props) {
  return (
    <section
      className="file-panel"
      aria-label={title}
      onKeyDownCapture={({ key }) => key === 'Escape' && onCancel()}
    >
      <Form onSubmit={() => onSubmit?.()}>
        <h2>
          <SafeText text={title} />
        </h2>
        <div className="stack file-panel-body">{children}</div>
        <div className="row end wrap">
          <Button ref={onSubmit ? undefined : takeFocus} onPress={onCancel}>
            Cancel
          </Button>
          {buttons}
        </div>
      </Form>
    </section>
  );
}
