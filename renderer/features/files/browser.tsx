import { ArrowUp, Download, RotateCw, Upload } from 'lucide-react';
import { useState } from 'react';
import { create } from 'zustand';
import type { PathView } from '../../../main/contract/views.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';
import { ask } from '../../state/engine.ts';
import type { ServerProps } from '../../state/navigation.ts';
import { useRequest } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { Form } from '../../ui/form.tsx';
import { Loading } from '../../ui/layout.tsx';
import { Failure, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { PathContents } from './path-contents.tsx';
import { childOf, localNameOf, nameOf, parentOf } from './remote-path.ts';
import { Transfers } from './transfers.tsx';

const HOME = { path: '~', sudo: false };

/** By server: the path that its file browser shows. */
const useLocations = create<Partial<Record<string, typeof HOME>>>(() => ({}));

interface PathProps {
  /** What was asked for. Typing goes on undisturbed when the server's answer turns `~` into a full path. */
  asked: string;
  path: string;
  onGo: (path: string) => void;
}

function PathBox({ asked, path, onGo }: PathProps) {
  const [edit, setEdit] = useState<{ of: string; text: string } | null>(null);
  if (edit && edit.of !== asked) setEdit(null);
  const text = edit?.text ?? path;
  return (
    <Form
      className="path-box"
      onSubmit={() => {
        setEdit(null);
        onGo(text || '~');
      }}
    >
      <input
        className="input mono"
        aria-label="Path"
        value={text}
        onChange={({ target }) => setEdit({ of: asked, text: target.value })}
      />
    </Form>
  );
}

export function Browser({ state, server }: ServerProps) {
  const serverId = server.id;
  const location = useLocations((locations) => locations[serverId] ?? HOME);
  const setLocation = (next: typeof HOME) => useLocations.setState({ [serverId]: next });
  const { sudo } = location;
  const { data, error, isFetching, refetch } = useRequest(
    'openPath',
    { serverId, ...location },
    (event) => event.event === 'changes' && event.serverId === serverId,
  );
  const view = isFetching ? null : data;
  const path = view?.path ?? location.path;
  const transfer = useAction();
  const [replacing, setReplacing] = useState<OwnerParams<'upload'> | null>(null);

  const go = (to: string) => {
    if (to === location.path) void refetch();
    else setLocation({ path: to, sudo });
  };

  async function upload(into: PathView & { kind: 'folder' }) {
    const localPath = await ask('pickPath', { kind: 'file' });
    if (localPath === null) return null;
    const name = localNameOf(localPath);
    const request = { serverId, sudo, localPath, path: childOf(into.path, name) };
    if (!into.entries.some((entry) => entry.name === name)) return ask('upload', request);
    setReplacing(request);
    return null;
  }

  async function download({ kind, path: from }: PathView) {
    const suggestedName = kind === 'folder' ? `${nameOf(from) || 'root'}.tar` : nameOf(from);
    const localPath = await ask('pickPath', { kind: 'save', suggestedName });
    return localPath === null ? null : ask('download', { serverId, sudo, localPath, path: from });
  }

  return (
    <section className="browser" aria-label="Browser">
      <div className="bar row wrap">
        <Button
          variant="quiet"
          icon={ArrowUp}
          aria-label="Parent folder"
          isDisabled={path === '/'}
          onPress={() => go(parentOf(path))}
        />
        <PathBox asked={location.path} path={path} onGo={go} />
        <Button
          variant="quiet"
          icon={RotateCw}
          aria-label="Refresh"
          isPending={isFetching}
          onPress={() => go(path)}
        />
        {server.user !== 'root' && (
          <Choice
            kind="checkbox"
            label="As root"
            checked={sudo}
            onChange={(on) => setLocation({ path, sudo: on })}
          />
        )}
        <Button
          icon={Upload}
          isDisabled={view?.kind !== 'folder'}
          onPress={() => {
            if (view?.kind === 'folder') transfer.runAndReport(() => upload(view));
          }}
        >
          Upload
        </Button>
        <Button
          icon={Download}
          isDisabled={!view}
          onPress={() => {
            if (view) transfer.runAndReport(() => download(view));
          }}
        >
          {data?.kind === 'folder' ? 'Download folder' : 'Download'}
        </Button>
      </div>
      <Transfers state={state} server={server} />
      {replacing && (
        <Confirm
          verb="Replace"
          onAnswer={(yes) => {
            setReplacing(null);
            if (yes) transfer.runAndReport(() => ask('upload', replacing));
          }}
        >
          <SafeText text={replacing.path} /> already exists. Replace it? You can undo this.
        </Confirm>
      )}
      <ReportNotice report={transfer.report} onDismiss={transfer.dismiss} />
      {data && <PathContents view={data} onOpen={go} />}
      {isFetching && !data && <Loading>Asking the server…</Loading>}
      {!isFetching && error !== null && <Failure message={error} onRetry={() => go(path)} />}
    </section>
  );
}
