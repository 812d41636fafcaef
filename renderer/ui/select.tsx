import { useId } from 'react';

interface Props<Value> {
  label: string;
  hint?: string;
  error?: string;
  options: [value: Value, words: string][];
  value: Value;
  onChange: (value: Value) => void;
}

export function Select<Value>({ label, hint, error, options, value, onChange }: Props<Value>) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select
        id={id}
        className="input"
        aria-invalid={error !== undefined}
        aria-describedby={`${id}-about`}
        value={options.findIndex(([each]) => each === value)}
        onChange={({ target }) => {
          const chosen = options[target.selectedIndex];
          if (chosen) onChange(chosen[0]);
        }}
      >
        {options.map(([, words], index) => (
          <option key={index} value={index}>
            {words}
          </option>
        ))}
      </select>
      {(error ?? hint) && (
        <span id={`${id}-about`} className={error ? 'field-error' : 'hint'}>
          {error ?? hint}
        </span>
      )}
    </div>
  );
}
