import { useState } from 'react';
import { Button } from '../../../ui/button.tsx';
import { Field } from '../../../ui/field.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { SafeText } from '../../../ui/safe-text.tsx';
import { Panel } from '../panel.tsx';
import { subjectOf } from '../start-transfers.tsx';
import { InsideChoice, type FormProps } from './action-forms.tsx';

const ALL = 0o777;
const octal = (bits: number) => bits.toString(8).padStart(3, '0');

/** A box on which the entries differ starts as mixed, and changes nothing until it is pressed. */
export function ModeForm({ entries, onDone }: FormProps) {
  const real = entries.filter(({ kind }) => kind !== 'link');
  const modes = real.map(({ mode }) => parseInt(mode, 8));
  const [{ set, clear }, setBits] = useState({
    set: modes.reduce((common, mode) => common & mode, ALL),
    clear: modes.reduce((common, mode) => common & ~mode, ALL),
  });
  const [typed, setTyped] = useState<string | null>(null);
  const [inside, setInside] = useState(false);
  const names = real.map(({ name }) => name);
  const folders = real.filter(({ kind }) => kind === 'folder').length;
  const rights = ['Read', 'Change', folders === 0 ? 'Run' : folders === real.length ? 'Open' : 'Open or run'];
  const named = (part: number) => {
    const all = new Set(real.map(({ owner }) => owner.split(':')[part]));
    return all.size === 1 ? [...all].join() : '';
  };
  const people = [
    ['The owner', named(0)],
    ['The group', named(1)],
    ['Everyone else', ''],
  ] as const;
  const isInvalid = typed !== null && !/^[0-7]{3}$/.test(typed);

  function toggle(bit: number, on: boolean) {
    setTyped(null);
    setBits(on ? { set: set | bit, clear: clear & ~bit } : { set: set & ~bit, clear: clear | bit });
  }

  return (
    <Panel
      title={`Permissions of ${subjectOf(names)}`}
      onCancel={() => onDone(null)}
      onSubmit={() => !isInvalid && onDone({ kind: 'mode', names, set, clear, inside })}
      buttons={
        <Button type="submit" variant="primary">
          Apply
        </Button>
      }
    >
      <div className="mode-form">
        <table>
          <thead>
            <tr>
              <td />
              {rights.map((right) => (
                <th key={right} scope="col">
                  {right}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {people.map(([who, name], row) => (
              <tr key={who}>
                <th scope="row">
                  {who}{' '}
                  <small>
                    <SafeText text={name} />
                  </small>
                </th>
                {rights.map((right, column) => {
                  const bit = 0o400 >> (row * 3 + column);
                  return (
                    <td key={right}>
                      <input
                        type="checkbox"
                        aria-label={`${who} may ${right.toLowerCase()}`}
                        autoFocus={bit === 0o400}
                        checked={(set & bit) !== 0}
                        ref={(box) => {
                          if (box) box.indeterminate = ((set | clear) & bit) === 0;
                        }}
                        onChange={({ target }) => toggle(bit, target.checked)}
                      />
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
        <Field
          label="As a number"
          mono
          placeholder="Mixed"
          value={typed ?? ((set | clear) === ALL ? octal(set) : '')}
          error={isInvalid ? 'Three digits, such as 644.' : undefined}
          onChange={(text) => {
            setTyped(text);
            if (/^[0-7]{3}$/.test(text)) setBits({ set: parseInt(text, 8), clear: ALL & ~parseInt(text, 8) });
          }}
        />
      </div>
      {(set & 0o002) !== 0 && <Notice tone="warning">Every account on the server could change this.</Notice>}
      {real.length < entries.length && <p className="hint">Links have no permissions, and are left out.</p>}
      {folders > 0 && (
        <InsideChoice checked={inside} onChange={setInside}>
          {inside && 'Private files in it get these permissions too. Plain files do not become programs.'}
        </InsideChoice>
      )}
    </Panel>
  );
}
