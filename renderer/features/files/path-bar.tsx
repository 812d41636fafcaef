import { ArrowUp, RotateCw } from 'lucide-react';
import { useState } from 'react';
import type { ServerView } from '../../../main/contract/views.ts';
import { Button } from '../../ui/button.tsx';
import { Choice } from '../../ui/choice.tsx';
import { Form } from '../../ui/form.tsx';
import { goTo, useLocation } from './location.ts';
import { parentOf } from './remote-path.ts';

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

interface Props {
  server: ServerView;
  path: string;
  isFetching: boolean;
  onReload: () => void;
}

export function PathBar({ server, path, isFetching, onReload }: Props) {
  const { path: asked, sudo } = useLocation(server.id);
  const go = (to: string) => (to === asked ? onReload() : goTo(server.id, { path: to }));
  return (
    <div className={`bar row path-bar ${isFetching ? 'fetching' : ''}`}>
      <Button
        variant="quiet"
        icon={ArrowUp}
        aria-label="Parent folder"
        isDisabled={path === '/'}
        onPress={() => go(parentOf(path))}
      />
      <PathBox asked={asked} path={path} onGo={go} />
      <Button variant="quiet" icon={RotateCw} aria-label="Refresh" onPress={onReload} />
      {server.user !== 'root' && !server.sftpOnly && (
        <Choice
          kind="checkbox"
          label="As root"
          checked={sudo}
          onChange={(on) => goTo(server.id, { path, sudo: on })}
        />
      )}
    </div>
  );
}
