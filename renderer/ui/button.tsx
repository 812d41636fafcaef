import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode, Ref } from 'react';
import { Button as AriaButton, type ButtonProps } from 'react-aria-components';

interface Props extends Omit<ButtonProps, 'children' | 'className'> {
  look?: 'plain' | 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  ref?: Ref<HTMLButtonElement>;
  children?: ReactNode;
}

export function Button({ look = 'plain', icon: Icon, children, ...props }: Props) {
  return (
    <AriaButton {...props} className={`button ${look} ${children ? '' : 'icon-only'}`}>
      {Icon && (props.isPending ? <Spinner /> : <Icon />)}
      {children}
    </AriaButton>
  );
}

export function Spinner() {
  return <LoaderCircle className="spinner" />;
}
