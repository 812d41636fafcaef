import type { ReactNode } from 'react';
import { Link as AriaLink } from 'react-aria-components';
import { navigate, type Route } from '../state/navigation.ts';

export function Link({ to, children }: { to: Route; children: ReactNode }) {
  return (
    <AriaLink className="link" onPress={() => navigate(to)}>
      {children}
    </AriaLink>
  );
}
