import type { ReactNode } from 'react';

interface Props {
  id?: string;
  className?: string;
  onSubmit: () => void;
  children: ReactNode;
}

/** Fields that Enter submits. */
export function Form({ id, className = 'stack', onSubmit, children }: Props) {
  return (
    <form
      id={id}
      className={className}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
        // The field that was refused may be out of view. It is marked by the next frame.
        const form = event.currentTarget;
        requestAnimationFrame(() => form.querySelector<HTMLElement>('[aria-invalid=true]')?.focus());
      }}
    >
      {children}
    </form>
  );
}
