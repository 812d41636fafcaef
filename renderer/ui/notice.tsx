import { CircleAlert, CircleCheck, Info, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Report } from '../../main/contract/window.ts';
import { Button } from './button.tsx';
import { SafeText } from './safe-text.tsx';

const icons = { info: Info, good: CircleCheck, warning: TriangleAlert, bad: CircleAlert };

interface Props {
  tone: keyof typeof icons;
  action?: ReactNode;
  onDismiss?: () => void;
  children: ReactNode;
}

export function Notice({ tone, action, onDismiss, children }: Props) {
  const Icon = icons[tone];
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div className="notice-text">{children}</div>
      {action}
      {onDismiss && <Button variant="quiet" icon={X} aria-label="Dismiss" onPress={onDismiss} />}
    </div>
  );
}

export const toneOf = ({ ok, partly }: Report) => (!ok ? 'bad' : partly ? 'warning' : 'good');

/** How something ended, in the engine's words. */
export function ReportNotice({ report, onDismiss }: { report: Report | null; onDismiss?: () => void }) {
  if (!report) return null;
  return (
    <Notice tone={toneOf(report)} onDismiss={onDismiss}>
      <SafeText text={report.message} />
    </Notice>
  );
}

export function Failure({ message, onRetry }: { message: string; onRetry?: () => void }) {
  return (
    <Notice tone="bad" action={onRetry && <Button onPress={onRetry}>Try again</Button>}>
      <SafeText text={message} />
    </Notice>
  );
}
