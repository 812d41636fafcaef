import { FileSearch } from 'lucide-react';
import { useState } from 'react';
import type { ImportPreview } from '../../../main/contract/servers.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';
import { counted } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import { useRequest } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Empty, Loading, Page } from '../../ui/layout.tsx';
import { Failure, Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { ImportRows } from './import-rows.tsx';

type Origin = OwnerParams<'previewImport'>;

function Preview({ preview, ownConfig }: { preview: ImportPreview; ownConfig: boolean }) {
  const { file, rows, notes } = preview;
  return (
    <div className="stack">
      <p>
        <strong>{counted(rows.length, 'host')}</strong> in{' '}
        <code>
          <SafeText text={file} />
        </code>
      </p>
      {notes.length > 0 && (
        <Notice tone="warning">
          {notes.map((note, index) => (
            <p key={index}>
              <SafeText text={note} />
            </p>
          ))}
        </Notice>
      )}
      {rows.length > 0 ? (
        <ImportRows preview={preview} ownConfig={ownConfig} />
      ) : (
        <Empty icon={FileSearch} title="This file names no server" />
      )}
    </div>
  );
}

export function ImportPage() {
  const [origin, setOrigin] = useState<Origin>({ source: 'ssh_config', file: null });
  const { data, error, isFetching, refetch } = useRequest('previewImport', origin);
  const action = useAction();

  function choose(source: Origin['source']): void {
    action.run(async () => {
      const file = await ask('pickPath', { kind: 'file' });
      if (file === null) return;
      if (source === origin.source && file === origin.file) void refetch();
      else setOrigin({ source, file });
    });
  }

  return (
    <Page
      title="Import servers"
      lead="Bring in the servers that you already reach with ssh. The file is only read."
    >
      <div className="row wrap">
        <Button onPress={() => choose('ssh_config')}>Choose another config…</Button>
        <Button onPress={() => choose('list')}>Choose an exported list…</Button>
      </div>
      <ReportNotice report={action.report} />
      {isFetching && <Loading>Reading the file…</Loading>}
      {!isFetching && error !== null && <Failure message={error} onRetry={() => void refetch()} />}
      {!isFetching && data && <Preview key={data.id} preview={data} ownConfig={origin.file === null} />}
    </Page>
  );
}
