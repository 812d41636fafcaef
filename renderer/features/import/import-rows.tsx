import { useId, useMemo, useState } from 'react';
import type { ImportPreview, ImportRow } from '../../../main/contract/servers.ts';
import { counted } from '../../../main/contract/words.ts';
import { change, useEngine } from '../../state/engine.ts';
import { showServer } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { formatLogin } from '../../ui/format.ts';
import { Badge } from '../../ui/layout.tsx';
import { ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { firstChoice, newJumpHostsOf } from './selection.ts';

interface RowProps {
  row: ImportRow;
  checked: boolean;
  /** A chosen row is reached through it. */
  needed: boolean;
  onChange: (checked: boolean) => void;
}

function Row({ row: { name, form, via, state, notes }, checked, needed, onChange }: RowProps) {
  const id = useId();
  const details = [
    formatLogin(form),
    via !== null && `through ${via}`,
    form.keyFile && `key ${form.keyFile}`,
  ];
  return (
    <li className={`choice import-row ${state}`}>
      <input
        id={id}
        type="checkbox"
        checked={checked || needed}
        disabled={needed || state !== 'new'}
        onChange={({ target }) => onChange(target.checked)}
      />
      <div className="grow">
        <label htmlFor={id}>
          <SafeText text={name} />
        </label>
        <p className="hint">
          <SafeText text={details.filter(Boolean).join(' · ')} />
        </p>
        {form.proxyCommand && (
          <p className="import-command">
            <small>Runs on this computer at each connection</small>
            <code>
              <SafeText text={form.proxyCommand} />
            </code>
          </p>
        )}
        {notes.map((note, index) => (
          <p key={index} className="import-note">
            <SafeText text={note} />
          </p>
        ))}
      </div>
      {form.oldAlgorithms && <Badge tint="warning">Old algorithms</Badge>}
      {needed && <Badge tint="accent">Needed as a jump host</Badge>}
      {state === 'known' && <Badge tint="good">In your list</Badge>}
      {state === 'unusable' && <Badge tint="bad">Cannot be used</Badge>}
    </li>
  );
}

async function importAndShow(preview: number, rows: ImportRow[]): Promise<void> {
  const { serverIds } = await change('importServers', { preview, names: rows.map(({ name }) => name) });
  const jumpHosts = new Set(useEngine.getState().state?.servers.map(({ jump }) => jump));
  const first = serverIds.find((id) => !jumpHosts.has(id));
  if (first === undefined) throw new Error('Nothing was added: the list has changed since this preview.');
  showServer(first);
}

export function ImportRows({ preview, ownConfig }: { preview: ImportPreview; ownConfig: boolean }) {
  const { id, rows } = preview;
  const hops = useMemo(() => newJumpHostsOf(rows), [rows]);
  const [chosen, setChosen] = useState(() => firstChoice(rows, ownConfig));
  const action = useAction();
  const needed = new Set([...chosen].flatMap((row) => hops.get(row) ?? []));
  const total = new Set([...chosen, ...needed]).size;

  function choose(row: ImportRow, checked: boolean): void {
    setChosen(new Set(checked ? [...chosen, row] : [...chosen].filter((other) => other !== row)));
  }

  return (
    <div className="stack">
      <ul className="box-list" aria-label="Hosts in the file">
        {rows.map((row, index) => (
          <Row
            key={index}
            row={row}
            checked={chosen.has(row)}
            needed={needed.has(row)}
            onChange={(checked) => choose(row, checked)}
          />
        ))}
      </ul>
      <div className="page-footer stack">
        <ReportNotice report={action.report} />
        {hops.size === 0 ? (
          <p className="hint">There is nothing new to import.</p>
        ) : (
          <div className="row wrap">
            <Button
              variant="primary"
              isDisabled={total === 0}
              isPending={action.pending}
              onPress={() => action.run(() => importAndShow(id, [...chosen]))}
            >
              Import {counted(total, 'server')}
            </Button>
            <Button variant="quiet" onPress={() => setChosen(new Set(total < hops.size ? hops.keys() : []))}>
              {total < hops.size ? 'Select all' : 'Select none'}
            </Button>
            <span className="hint">No switch is turned on.</span>
          </div>
        )}
      </div>
    </div>
  );
}
