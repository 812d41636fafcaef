import { ArrowLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate, type Route } from '../state/navigation.ts';
import { Button } from './button.tsx';
import { takeLostFocus } from './focus.ts';
import { SafeText } from './safe-text.tsx';

interface Props {
  back: Route;
  actions?: ReactNode;
  footer?: ReactNode;
  children: ReactNode;
}

/** One item of a list on a page of its own, with a Back button. */
export function ItemPage({ back, actions, footer, children }: Props) {
  return (
    <div className="item-page">
      <div className="bar row wrap">
        <Button ref={takeLostFocus} variant="quiet" icon={ArrowLeft} onPress={() => navigate(back)}>
          Back
        </Button>
        <span className="grow" />
        {actions}
      </div>
      <div className="page">
        <div className="page-column">{children}</div>
      </div>
      {footer}
    </div>
  );
}

export function ItemHeading({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <header className="item-heading">
      <h1>
        <SafeText text={title} />
      </h1>
      {children}
    </header>
  );
}
