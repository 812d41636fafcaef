import { TriangleAlert } from 'lucide-react';
import { useState } from 'react';
import type { TableView } from '../../../main/contract/databases.ts';
import type { DatabaseKind } from '../../../main/contract/settings.ts';
import { counted, sizeInWords } from '../../../main/contract/words.ts';
import { useRequest } from '../../state/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Loading } from '../../ui/layout.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { PickList } from '../../ui/pick-list.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import type { DatabaseProps } from './assistant-access.tsx';
import { useStatements } from './tab-state.ts';

const SEARCH_FROM = 12;
const NO_UNDO = 'A change to this table may have no undo.';

/** Always in quotes, since a table may be called `order`. In PostgreSQL, a dot follows the schema. */
function quoted(kind: DatabaseKind, name: string): string {
  if (kind === 'mysql') return `\`${name.replaceAll('`', '``')}\``;
  return `"${name.replaceAll('"', '""').replace('.', '"."')}"`;
}

function TableRow({ table: { name, rows, bytes, noUndo } }: { table: TableView }) {
  const amounts = [rows !== null && `about ${counted(rows, 'row')}`, bytes !== null && sizeInWords(bytes)];
  return (
    <>
      <span className="two-lines">
        <span title={name}>
          <SafeText text={name} />
        </span>
        <small>{amounts.filter(Boolean).join(' · ') || 'Size unknown'}</small>
      </span>
      {noUndo !== null && (
        <span className="no-undo warning" role="img" aria-label="No undo" title={`${NO_UNDO} ${noUndo}`}>
          <TriangleAlert />
        </span>
      )}
    </>
  );
}

export function Tables({ server, database, atOnce }: DatabaseProps & { atOnce: boolean }) {
  const [asked, setAsked] = useState(false);
  const [search, setSearch] = useState('');
  const [selected, setSelected] = useState<string | null>(null);
  const isWanted = atOnce || asked;
  const { data, error, isFetching, refetch } = useRequest(
    'listTables',
    isWanted ? { serverId: server.id, databaseId: database.id } : null,
    // A refused login is not repeated unasked.
    (event): boolean => event.event === 'changes' && event.serverId === server.id && error === null,
  );
  const { tables = [], version } = data ?? {};
  const shown = tables.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const noUndo = tables.find(({ name }) => name === selected)?.noUndo;

  return (
    <section className={`stack tables ${error === null ? '' : 'failed'}`}>
      <header className="row">
        <h2>Tables</h2>
        <span className="hint one-line">{version && <SafeText text={version} />}</span>
      </header>
      {!isWanted && (
        <>
          <p className="hint">Gatehouse opens this database as {database.account}.</p>
          <Button onPress={() => setAsked(true)}>Show the tables</Button>
        </>
      )}
      {!data && isFetching && <Loading>Logging in to the database…</Loading>}
      {error !== null && !isFetching && <Failure message={error} onRetry={() => void refetch()} />}
      {tables.length >= SEARCH_FROM && (
        <SearchBox label="Search the tables" placeholder="Search" value={search} onChange={setSearch} />
      )}
      {data && shown.length === 0 && (
        <p className="hint">{search ? 'No table has such a name.' : 'This database has no tables.'}</p>
      )}
      {shown.length > 0 && (
        <PickList
          label="Tables"
          items={shown}
          idOf={({ name }) => name}
          rowHeight={44}
          selected={selected}
          onSelect={({ name }) => setSelected(name)}
          onOpen={({ name }) =>
            useStatements.setState({
              [database.id]: `SELECT * FROM ${quoted(database.kind, name)} LIMIT 100`,
            })
          }
        >
          {(table) => <TableRow table={table} />}
        </PickList>
      )}
      {noUndo && (
        <Notice tone="warning">
          {NO_UNDO} <SafeText text={noUndo} />
        </Notice>
      )}
    </section>
  );
}
