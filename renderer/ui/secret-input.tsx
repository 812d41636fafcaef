import { Eye, EyeOff } from 'lucide-react';
import { useState, type ComponentProps } from 'react';
import { Button } from './button.tsx';
import { Field } from './field.tsx';

/** A masked field whose text the owner can look at while typing it. */
export function SecretInput({ children, ...props }: ComponentProps<typeof Field>) {
  const [isShown, setShown] = useState(false);
  const isEmpty = !props.value;
  if (isShown && isEmpty) setShown(false);
  return (
    <Field {...props} type={isShown ? 'text' : 'password'} spellCheck="false" autoComplete="off">
      <Button icon={isShown ? EyeOff : Eye} isDisabled={isEmpty} onPress={() => setShown(!isShown)}>
        {isShown ? 'Hide' : 'Show'}
      </Button>
      {children}
    </Field>
  );
}
