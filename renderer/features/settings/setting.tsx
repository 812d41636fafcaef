import { useId, useOptimistic, useTransition, type ReactNode } from 'react';
import type { Preferences } from '../../../main/contract/settings.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';

/** A change shows at once, and moves back if the engine refuses. */
export function useSaved<Value>(saved: Value, save: (next: Value) => Promise<unknown>) {
  const action = useAction();
  const [shown, setOptimistic] = useOptimistic(saved);
  const [, startTransition] = useTransition();
  function set(part: Partial<Value>): void {
    const next = { ...shown, ...part };
    const request = save(next);
    action.run(() => request);
    startTransition(async () => {
      setOptimistic(next);
      await Promise.allSettled([request]);
    });
  }
  return { shown, set, report: action.report };
}

export const usePreferences = (saved: Preferences) =>
  useSaved(saved, (next) => change('savePreferences', next));
export type PreferenceControls = Pick<ReturnType<typeof usePreferences>, 'shown' | 'set'>;

export const megabytesInWords = (megabytes: number) =>
  megabytes % 1000 === 0 ? `${megabytes / 1000} GB` : `${megabytes} MB`;

/** Words on the left, and a button on the right. */
export function Setting({
  title,
  about,
  children,
}: {
  title: string;
  about: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className="setting">
      <div className="grow">
        <strong>{title}</strong>
        <p className="hint">{about}</p>
      </div>
      {children}
    </div>
  );
}

interface Props<Value> {
  label: string;
  about: string;
  values: Value[];
  format: (value: Value) => string;
  value: Value;
  onChange: (value: Value) => void;
}

export function AmountSetting<Value extends number | null>(props: Props<Value>) {
  const { label, about, values, format, value, onChange } = props;
  const id = useId();
  // settings.json may hold an amount that is not on offer.
  const offered = [...new Set([...values, value])].sort((a, b) => (a ?? 0) - (b ?? 0));
  return (
    <div className="setting">
      <div className="grow">
        <label htmlFor={id}>{label}</label>
        <p id={`${id}-about`} className="hint">
          {about}
        </p>
      </div>
      <select
        id={id}
        className="input"
        aria-describedby={`${id}-about`}
        value={offered.indexOf(value)}
        onChange={({ target }) => {
          const chosen = offered[target.selectedIndex];
          if (chosen !== undefined) onChange(chosen);
        }}
      >
        {offered.map((each, index) => (
          <option key={index} value={index}>
            {format(each)}
          </option>
        ))}
      </select>
    </div>
  );
}
