import type { ServerProps } from '../../state/navigation.ts';
import { Browser } from './browser.tsx';
import { Changes } from './changes.tsx';

export function FilesTab({ state, server }: ServerProps) {
  return (
    <div className="files">
      <Browser state={state} server={server} />
      <Changes serverId={server.id} />
    </div>
  );
}
