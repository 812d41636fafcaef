import { useState } from 'react';
import { isThisComputer } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { formatLogin } from '../../ui/format.ts';
import { SearchBox } from '../../ui/search-box.tsx';
import { rowsOf, MIN_SERVERS_FOR_SEARCH } from '../shell/server-rows.ts';

interface Props {
  servers: ServerView[];
  chosen: string[];
  onChange: (chosen: string[]) => void;
}

export function OneAtATime({
  order,
  ...box
}: {
  order?: string[];
  checked: boolean;
  onChange: (on: boolean) => void;
}) {
  return (
    <Choice kind="checkbox" label="One server at a time" {...box}>
      It stops at the first server that fails, and leaves the rest untouched.
      {box.checked && order && ` The order is that of your ticks: ${order.join(', ')}.`}
    </Choice>
  );
}

export function ServerPicker({ servers, chosen, onChange }: Props) {
  const [search, setSearch] = useState('');
  const found = rowsOf(servers, { search, grouped: false, folded: [] }).flatMap(({ server }) => server ?? []);
  // This computer comes last, and is only ever chosen by its own tick.
  const remote = found.filter((server) => !isThisComputer(server));
  return (
    <>
      {servers.length >= MIN_SERVERS_FOR_SEARCH && (
        <div className="row wrap">
          <SearchBox
            label="Narrow the servers"
            placeholder="A name, an address or tag:web"
            value={search}
            onChange={setSearch}
          />
          <Button onPress={() => onChange([...new Set([...chosen, ...remote.map(({ id }) => id)])])}>
            Select {search.trim() ? `these ${remote.length}` : 'all'}
          </Button>
          <Button onPress={() => onChange([])}>Select none</Button>
        </div>
      )}
      <div className="server-picker" role="group" aria-label="Servers to run on">
        {[...remote, ...found.filter(isThisComputer)].map((server) => (
          <Choice
            key={server.id}
            kind="checkbox"
            label={server.name}
            checked={chosen.includes(server.id)}
            onChange={(on) => onChange(on ? [...chosen, server.id] : chosen.filter((id) => id !== server.id))}
          >
            {isThisComputer(server) ? 'Your own account' : formatLogin(server)}
          </Choice>
        ))}
        {found.length === 0 && <p className="hint">No server matches</p>}
      </div>
    </>
  );
}
