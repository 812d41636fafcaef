/** What the window shows of an account that may only transfer files. */
import { FolderOpen } from 'lucide-react';
import type { ServerView } from '../../../main/contract/views.ts';
import { useEngine } from '../../state/engine.ts';
import { showServer } from '../../state/navigation.ts';
import { Button } from '../../ui/button.tsx';
import { Empty } from '../../ui/layout.tsx';

export const useSftpOnly = (serverId: string) =>
  useEngine(({ state }) => state?.servers.find(({ id }) => id === serverId)?.sftpOnly ?? false);

export function OnlyFiles({ server, children }: { server: ServerView; children: string }) {
  return (
    <Empty
      icon={FolderOpen}
      title="This account may only transfer files"
      action={<Button onPress={() => showServer(server.id, 'files')}>Open Files</Button>}
    >
      The server allows only SFTP for the account {server.user}, and no commands. {children}
    </Empty>
  );
}
