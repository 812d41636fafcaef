import { ArrowUp, Download, RotateCw, Upload } from 'lucide-react';
import { useCallback, useEffect, useState } from 'react';
import type { PathView } from '../../../main/contract/views.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';
import { cells, useCell } from '../../state/cell.ts';
import { ask } from '../../state/engine.ts';
import type { ServerProps } from '../../state/place.ts';
import { useAction } from '../../state/use-action.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { Form } from '../../ui/form.tsx';
import { Loading } from '../../ui/layout.tsx';
import { Failure, Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { PathContents } from './path-contents.tsx';
import { childOf, localNameOf, nameOf, parentOf } from './remote-path.ts';
import { Transfers } from './transfers.tsx';

/** Where the owner is on each server. Setting a new object, even an equal one, reads the path again. */
const positions = cells({ path: '~', sudo: false });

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
  const position = positions(serverId);
  const here = useCell(position);
  const { sudo } = here;
  const answer = useAnswer(useCallback(() => ask('openPath', { serverId, ...here }), [serverId, here]));
  const view = answer.loading ? null : answer.value;
  const path = view?.path ?? here.path;
  const transfer = useAction();
  const [replacing, setReplacing] = useState<OwnerParams<'upload'> | null>(null);

  const go = (to: string) => {
    position.set({ path: to, sudo });
  };
  useEffect(
    () =>
      window.gatehouse.subscribe((news) => {
        if (news.event === 'changes' && news.serverId === serverId) position.set({ ...position.get() });
      }),
    [position, serverId],
  );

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
          look="quiet"
          icon={ArrowUp}
          aria-label="Parent folder"
          isDisabled={path === '/'}
          onPress={() => go(parentOf(path))}
        />
        <PathBox asked={here.path} path={path} onGo={go} />
        <Button
          look="quiet"
          icon={RotateCw}
          aria-label="Refresh"
          isPending={answer.loading}
          onPress={() => go(path)}
        />
        {server.user !== 'root' && (
          <Choice
            kind="checkbox"
            label="As root"
            checked={sudo}
            onChange={(on) => position.set({ path, sudo: on })}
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
          {answer.value?.kind === 'folder' ? 'Download folder' : 'Download'}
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
          <Revealed text={replacing.path} /> already exists. Replace it? You can undo this.
        </Confirm>
      )}
      <Outcome report={transfer.report} onDismiss={transfer.dismiss} />
      {answer.value && <PathContents view={answer.value} onOpen={go} />}
      {answer.loading && !answer.value && <Loading>Asking the server…</Loading>}
      {!answer.loading && answer.error !== null && (
        <Failure message={answer.error} onRetry={() => go(path)} />
      )}
    </section>
  );
}
