import { Database as DatabaseIcon, Plus, Search } from 'lucide-react';
import { useState } from 'react';
import { ask } from '../../state/engine.ts';
import type { ServerProps } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Empty } from '../../ui/layout.tsx';
import { DatabaseFormPage } from './database-form.tsx';
import { DatabasePage } from './database-page.tsx';
import { NEW_DRAFT } from './draft.ts';
import { FoundPage } from './found-page.tsx';
import { updateTab, useTab } from './tab-state.ts';

export function DatabasesTab({ state, server }: ServerProps) {
  const { id: serverId, databases } = server;
  const { chosen, finding, search, draft } = useTab(serverId);
  const [justSaved, setJustSaved] = useState<string | null>(null);
  const searching = useAction(`find databases ${serverId}`);
  const database = databases.find(({ id }) => id === chosen) ?? databases[0];

  function find(asRoot: boolean): void {
    updateTab(serverId, { finding: true, search: undefined });
    searching.run(async () =>
      updateTab(serverId, { search: await ask('findDatabases', { serverId, asRoot }) }),
    );
  }

  if (draft) return <DatabaseFormPage state={state} server={server} draft={draft} onSaved={setJustSaved} />;
  return (
    <div className="databases">
      <div className="bar row wrap">
        <div className="row wrap grow database-choices" role="group" aria-label="This server's databases">
          {databases.map(({ id, name }) => (
            <Button
              key={id}
              variant="quiet"
              icon={DatabaseIcon}
              aria-pressed={!finding && id === database?.id}
              onPress={() => updateTab(serverId, { chosen: id, finding: false })}
            >
              {name}
            </Button>
          ))}
        </div>
        {!server.sftpOnly && (
          <Button
            variant={database || finding ? 'plain' : 'primary'}
            icon={Search}
            isPending={searching.pending}
            onPress={() => find(false)}
          >
            Find databases
          </Button>
        )}
        <Button icon={Plus} onPress={() => updateTab(serverId, { draft: NEW_DRAFT })}>
          Add database
        </Button>
      </div>
      {finding ? (
        <FoundPage serverId={serverId} search={search} action={searching} onFindAsRoot={() => find(true)} />
      ) : database ? (
        <DatabasePage
          key={database.id}
          server={server}
          database={database}
          isNew={database.id === justSaved}
        />
      ) : (
        <Empty icon={DatabaseIcon} title="No databases yet">
          {server.sftpOnly
            ? 'This account may only transfer files, so Gatehouse cannot search for them. One that you add works only if the server allows tunnels.'
            : 'Gatehouse can find them in the settings of your sites, such as WordPress or Laravel.'}{' '}
          The assistant never sees their passwords, and you see how many rows a change touches before it runs.
        </Empty>
      )}
    </div>
  );
}
