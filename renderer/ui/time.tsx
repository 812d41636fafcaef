import { useNow } from '../state/use-now.ts';
import { formatSpan } from './format.ts';

export function TimeLeft({ until }: { until: number }) {
  return <span className="figures">{formatSpan(until - useNow())}</span>;
}

export function TimeSince({ since }: { since: number }) {
  return <span className="figures">{formatSpan(useNow() - since)}</span>;
}
