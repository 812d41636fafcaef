import { useId, type ReactNode } from 'react';

interface Props {
  kind: 'switch' | 'checkbox' | 'radio';
  label: string;
  /** Radios with the same group exclude each other. */
  group?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  /** An explanation. It is the control's description and no part of its name. */
  children?: ReactNode;
}

/** The control is the native input itself, so pointers, keys and assistive tools all reach the same element. */
export function Choice({ kind, label, group, checked, onChange, children }: Props) {
  const id = useId();
  return (
    <div className={`choice ${kind}`}>
      <input
        id={id}
        type={kind === 'radio' ? 'radio' : 'checkbox'}
        role={kind === 'switch' ? 'switch' : undefined}
        name={group}
        checked={checked}
        aria-describedby={children ? `${id}-about` : undefined}
        onChange={(event) => onChange(event.target.checked)}
      />
      <div>
        <label htmlFor={id}>{label}</label>
        {children && (
          <p id={`${id}-about`} className="hint">
            {children}
          </p>
        )}
      </div>
    </div>
  );
}
