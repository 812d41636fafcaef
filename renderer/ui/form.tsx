import type { ReactNode } from 'react';

interface Props {
  className?: string;
  onSubmit: () => void;
  children: ReactNode;
}

/** Fields that Enter submits. */
export function Form({ className = 'stack', onSubmit, children }: Props) {
  return (
    <form
      className={className}
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}
