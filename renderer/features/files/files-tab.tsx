import { CircleAlert, Lock, ShieldAlert } from 'lucide-react';
import { create } from 'zustand';
import type { ServerProps } from '../../state/navigation.ts';
import { useRequest } from '../../state/queries.ts';
import { Button } from '../../ui/button.tsx';
import { Empty, Loading } from '../../ui/layout.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { Changes } from './changes.tsx';
import { keyOf, useDrafts } from './editor/drafts.ts';
import { FileView } from './editor/file-view.tsx';
import { FolderView } from './folder/folder-view.tsx';
import { goTo, useLocation } from './location.ts';
import { PathBar } from './path-bar.tsx';
import { Transfers } from './transfers.tsx';
import { ABOUT_ROOT, WorkList } from './work-list.tsx';

/** Whether the list of changes is open below a folder, and below a file. */
const useChangesOpen = create(() => ({ folder: true, file: false }));

function OtherDrafts({ serverId, path: shown }: { serverId: string; path: string }) {
  return Object.values(useDrafts())
    .filter((draft) => draft !== undefined)
    .filter((draft) => draft.serverId === serverId && draft.path !== shown)
    .map(({ path, sudo }) => (
      <Notice
        key={path}
        tone="warning"
        action={<Button onPress={() => goTo(serverId, { path, sudo })}>Return to it</Button>}
      >
        You have unsaved changes to <SafeText text={path} />.
      </Notice>
    ));
}

function Files({ state, server }: ServerProps) {
  const serverId = server.id;
  const location = useLocation(serverId);
  const { data, error, isFetching, isLoading, refetch } = useRequest(
    'openPath',
    { serverId, ...location },
    (event) => event.event === 'changes' && event.serverId === serverId,
  );
  // During a reload the buttons go on working. The last folder must not take a drop under the next one's path.
  const view = isLoading && data?.path !== location.path ? null : data;
  const place = { serverId, sudo: location.sudo, path: view?.path ?? location.path };
  const draft = useDrafts((drafts) => drafts[keyOf(place)]);
  const file = view?.kind === 'file' ? view : null;
  const below = file || draft ? 'file' : 'folder';
  const changesOpen = useChangesOpen((open) => open[below]);
  const reload = () => void refetch();

  const dock = (
    <>
      {draft && error !== null && <Failure message={error} onRetry={reload} />}
      <Transfers state={state} server={server} />
      <WorkList server={server} path={place.path} offersUndo={!changesOpen} />
      <OtherDrafts serverId={serverId} path={place.path} />
    </>
  );

  function content() {
    if (below === 'file') return <FileView key={place.path} {...{ place, file, draft, dock }} />;
    if (view?.kind === 'folder') return <FolderView key={place.path} {...{ place, view, dock }} />;
    return (
      <div className="path-view">
        {isFetching ? (
          <Loading>Asking the server…</Loading>
        ) : error === null ? (
          <Empty
            icon={Lock}
            title={`Your account, ${server.user}, is not allowed to open this`}
            action={
              <Button icon={ShieldAlert} onPress={() => goTo(serverId, { sudo: true })}>
                Open as root
              </Button>
            }
          >
            {ABOUT_ROOT}
          </Empty>
        ) : (
          <div className="path-view" role="alert">
            <Empty
              icon={CircleAlert}
              title="This could not be opened"
              action={<Button onPress={reload}>Try again</Button>}
            >
              <SafeText text={error} />
            </Empty>
          </div>
        )}
        <div className="file-dock">{dock}</div>
      </div>
    );
  }

  return (
    <div className="files">
      <section className="browser" aria-label="Browser">
        <PathBar server={server} path={place.path} isFetching={isFetching} onReload={reload} />
        {content()}
      </section>
      <Changes
        serverId={serverId}
        isOpen={changesOpen}
        onToggle={() => useChangesOpen.setState({ [below]: !changesOpen })}
      />
    </div>
  );
}

export const FilesTab = (props: ServerProps) => <Files key={props.server.id} {...props} />;
