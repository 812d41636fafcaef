import type { ReactNode } from 'react';
import { Link as AriaLink } from 'react-aria-components';
import { place, type Place } from '../state/place.ts';

export function Link({ to, children }: { to: Place; children: ReactNode }) {
  return (
    <AriaLink className="link" onPress={() => place.set(to)}>
      {children}
    </AriaLink>
  );
}
