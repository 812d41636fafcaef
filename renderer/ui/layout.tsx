import { ChevronRight, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button, Disclosure, DisclosurePanel } from 'react-aria-components';
import { Spinner } from './button.tsx';

export type Tint = 'neutral' | 'accent' | 'good' | 'warning' | 'bad';

/** A scrolling column of readable width. */
export function Page({ title, lead, children }: { title?: string; lead?: string; children: ReactNode }) {
  return (
    <div className="page">
      <div className="page-column">
        {title && (
          <header>
            <h1>{title}</h1>
            {lead && <p className="lead">{lead}</p>}
          </header>
        )}
        {children}
      </div>
    </div>
  );
}

export function PageSection({
  title,
  about,
  children,
}: {
  title: string;
  about?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="stack">
      <header>
        <h2>{title}</h2>
        {about && <p className="hint">{about}</p>}
      </header>
      {children}
    </section>
  );
}

interface MoreProps {
  label: ReactNode;
  /** What is inside, said while it is closed. */
  about?: string;
  /** Whether it starts open. */
  open?: boolean;
  /** Opens it, as when a field inside is refused. */
  mustOpen?: boolean;
  children: ReactNode;
}

export function Collapsible({ label, about, open = false, mustOpen = false, children }: MoreProps) {
  const [expanded, setExpanded] = useState(open);
  if (mustOpen && !expanded) setExpanded(true);
  return (
    <Disclosure className="more" isExpanded={expanded} onExpandedChange={setExpanded}>
      {({ isExpanded }) => (
        <>
          <Button slot="trigger" className="button quiet">
            <ChevronRight /> {label}
          </Button>
          {about && !isExpanded && <small>{about}</small>}
          <DisclosurePanel>{isExpanded && <div className="stack">{children}</div>}</DisclosurePanel>
        </>
      )}
    </Disclosure>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p className="hint">{children}</p>}
      {action}
    </div>
  );
}

export function Loading({ children }: { children: string }) {
  return (
    <div className="empty loading" role="status">
      <Spinner />
      <p className="hint">{children}</p>
    </div>
  );
}

export function Badge({ tint = 'neutral', children }: { tint?: Tint; children: ReactNode }) {
  return <span className={`badge ${tint}`}>{children}</span>;
}

export function Dot({ tint }: { tint: Tint }) {
  return <span className={`dot ${tint}`} />;
}

/** Labelled values. Those that are null are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([label, value]) =>
          value !== null && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
