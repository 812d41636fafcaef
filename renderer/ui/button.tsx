import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode, Ref } from 'react';
import { Button as AriaButton, type ButtonProps } from 'react-aria-components';

interface Props extends Omit<ButtonProps, 'children' | 'className'> {
  variant?: 'plain' | 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  ref?: Ref<HTMLButtonElement>;
  children?: ReactNode;
}

// React Aria's own pending state announces the button by its id, which leaves a nameless image once it has gone.
const PENDING = { 'aria-disabled': true, type: 'button', onPress: undefined } as const;

/** While it is pending it keeps the focus, and does nothing. */
export function Button({ variant = 'plain', icon: Icon, isPending, children, ...props }: Props) {
  return (
    <AriaButton
      {...props}
      {...(isPending && PENDING)}
      className={`button ${variant} ${children ? '' : 'icon-only'}`}
    >
      {Icon && (isPending ? <Spinner /> : <Icon />)}
      {children}
    </AriaButton>
  );
}

export function Spinner() {
  return <LoaderCircle className="spinner" />;
}
