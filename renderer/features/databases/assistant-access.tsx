import { useState } from 'react';
import type { Database } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { useAtOnce } from '../../state/use-at-once.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { takeFocus, takeLostFocus } from '../../ui/focus.ts';
import { Notice, ReportNotice } from '../../ui/notice.tsx';

export interface DatabaseProps {
  server: ServerView;
  database: Database;
}

function Reader({ server, database: { id: databaseId, reader } }: DatabaseProps) {
  const [asking, setAsking] = useState<boolean | null>(null);
  const action = useAction(`reader ${databaseId}`);
  function go(): void {
    setAsking(false);
    action.runAndReport(() =>
      change(reader ? 'removeReader' : 'createReader', { serverId: server.id, databaseId }),
    );
  }
  return (
    <div className="stack">
      <div className="row wrap">
        <p className="hint reader-words">
          {reader ? (
            <>
              The assistant reads as <code>{reader}</code>, an account that the database itself lets change
              nothing.
            </>
          ) : (
            'Gatehouse refuses what it knows to be a write. The real boundary is an account that can only read.'
          )}
        </p>
        {!asking && (
          <Button
            ref={asking === false ? takeLostFocus : undefined}
            isPending={action.pending}
            onPress={() => setAsking(true)}
          >
            {reader ? 'Delete the read-only account…' : 'Create a read-only account…'}
          </Button>
        )}
      </div>
      {asking && (
        <Notice
          tone="info"
          action={
            <>
              <Button ref={takeFocus} onPress={() => setAsking(false)}>
                Cancel
              </Button>
              <Button variant="primary" onPress={go}>
                {reader ? 'Delete it' : 'Create it'}
              </Button>
            </>
          }
        >
          {reader
            ? 'This deletes the account from the database, and the assistant then reads as your own user.'
            : 'This adds an account to the database, with a random password that only Gatehouse holds.'}{' '}
          It may use the database’s administrator, as root.
        </Notice>
      )}
      <ReportNotice report={action.report} onDismiss={action.dismiss} />
    </div>
  );
}

export function AssistantAccess({ server, database }: DatabaseProps) {
  const { shown, set, report } = useAtOnce(database);
  function setAccess(part: Partial<Database>): void {
    const { id: databaseId, readable, masksPersonal } = { ...shown, ...part };
    set(part, change('setDatabaseAccess', { serverId: server.id, databaseId, readable, masksPersonal }));
  }
  return (
    <section className={`box access ${shown.readable ? 'open' : ''}`}>
      <div className="stack">
        <Choice
          kind="switch"
          label="Let the assistant read it"
          checked={shown.readable}
          onChange={(readable) => setAccess({ readable })}
        >
          While this is on and the assistant is let in, it reads without asking you. The rows that it reads go
          to the provider of its model, such as Anthropic.
        </Choice>
        <Choice
          kind="checkbox"
          label="Mask people’s details"
          checked={shown.masksPersonal}
          onChange={(masksPersonal) => setAccess({ masksPersonal })}
        >
          Emails, phone numbers, names and addresses that Gatehouse recognises. Recognised secrets are always
          masked.
        </Choice>
        <ReportNotice report={report} />
      </div>
      <Reader server={server} database={database} />
    </section>
  );
}
