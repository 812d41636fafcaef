import type { ReactNode } from 'react';
import {
  FieldError,
  Input,
  Label,
  Text,
  TextArea,
  TextField,
  type TextFieldProps,
} from 'react-aria-components';
import { SafeText } from './safe-text.tsx';

interface Props extends Omit<TextFieldProps, 'children' | 'className'> {
  label: string;
  hint?: ReactNode;
  error?: string;
  placeholder?: string;
  mono?: boolean;
  /** Makes it a text area of at least this many lines. */
  rows?: number;
  /** A button that belongs to the field. */
  children?: ReactNode;
}

export function Field({ label, hint, error, placeholder, mono = false, rows, children, ...props }: Props) {
  const input = { placeholder, className: `input ${mono ? 'mono' : ''}` };
  return (
    <TextField {...props} className="field" isInvalid={error !== undefined} validationBehavior="aria">
      <Label>
        <SafeText text={label} />
      </Label>
      <div className="row">
        {rows ? (
          <TextArea {...input} style={{ minHeight: `calc(${rows}lh + 16px)` }} />
        ) : (
          <Input {...input} />
        )}
        {children}
      </div>
      <FieldError className="field-error">{error}</FieldError>
      {hint && (
        <Text slot="description" className="hint">
          {hint}
        </Text>
      )}
    </TextField>
  );
}
