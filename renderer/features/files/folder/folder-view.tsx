import {
  Download,
  FolderInput,
  FolderOpen,
  FolderPlus,
  FolderUp,
  Lock,
  Pencil,
  SearchX,
  Trash2,
  Upload,
  UserRound,
  X,
} from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type ComponentType, type ReactNode } from 'react';
import type { Place } from '../../../../main/contract/file-manager.ts';
import type { FileEntry, PathView } from '../../../../main/contract/views.ts';
import { counted } from '../../../../main/contract/words.ts';
import { ask } from '../../../state/engine.ts';
import { Button } from '../../../ui/button.tsx';
import { takeLostFocus } from '../../../ui/focus.ts';
import { Empty } from '../../../ui/layout.tsx';
import { MenuButton } from '../../../ui/menu.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { SearchBox } from '../../../ui/search-box.tsx';
import { goTo } from '../location.ts';
import { childOf, parentOf } from '../remote-path.ts';
import { download, upload } from '../start-transfers.tsx';
import { useWork } from '../work.ts';
import { FolderForm, MoveForm, OwnerForm, RenameForm, type FormProps } from './action-forms.tsx';
import { DropZone } from './drop-zone.tsx';
import { EntryList } from './entry-list.tsx';
import { ModeForm } from './mode-form.tsx';
import { runAction } from './run-action.tsx';
import { useSftpOnly } from '../../connection/sftp-only.tsx';

const collator = new Intl.Collator(undefined, { numeric: true });
const fileSize = ({ kind, size }: FileEntry) => (kind === 'file' ? size : 0);
const ORDERS = {
  Name: (a: FileEntry, b: FileEntry) =>
    Number(b.kind === 'folder') - Number(a.kind === 'folder') || collator.compare(a.name, b.name),
  Newest: (a: FileEntry, b: FileEntry) => b.mtimeMs - a.mtimeMs,
  Largest: (a: FileEntry, b: FileEntry) => fileSize(b) - fileSize(a),
};
type Order = keyof typeof ORDERS;
const ORDER_NAMES: Order[] = ['Name', 'Newest', 'Largest'];

interface Props {
  place: Place;
  view: PathView & { kind: 'folder' };
  /** Progress, questions and outcomes. */
  dock: ReactNode;
}

/** Nothing here waits for a reload: each button acts on the folder that is shown, and the engine looks again. */
export function FolderView({ place, view, dock }: Props) {
  const sftpOnly = useSftpOnly(place.serverId);
  const [filter, setFilter] = useState('');
  const [order, setOrder] = useState<Order>('Name');
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const [form, setForm] = useState<{ Form: ComponentType<FormProps>; entries: FileEntry[] } | null>(null);
  const sorted = useMemo(() => view.entries.toSorted(ORDERS[order]), [view.entries, order]);
  const entries = useMemo(() => {
    const wanted = filter.toLowerCase();
    return wanted ? sorted.filter(({ name }) => name.toLowerCase().includes(wanted)) : sorted;
  }, [sorted, filter]);
  // What the filter hides is never acted on.
  const chosen = useMemo(() => entries.filter(({ name }) => selected.has(name)), [entries, selected]);

  const list = useRef<HTMLDivElement>(null);
  const work = useWork(({ all }) => all);
  useEffect(() => takeLostFocus(list.current), [form, work, chosen.length]);

  const open = (Form: ComponentType<FormProps>) => setForm({ Form, entries: chosen });
  const remove = () => runAction(place, { kind: 'delete', names: chosen.map(({ name }) => name) });
  const pick = (kind: 'file' | 'folder') =>
    void ask('pickPaths', { kind }).then((paths) => upload(place, paths));
  const isOne = chosen.length === 1;
  const paths = () => chosen.map(({ name }) => childOf(place.path, name));

  return (
    <DropZone folder={place.path} onDrop={(dropped) => upload(place, dropped)}>
      <div className="bar row file-actions" role="toolbar" aria-label="Actions">
        {chosen.length === 0 ? (
          <>
            <SearchBox
              label="Filter by name"
              placeholder={`Filter ${counted(sorted.length, 'item')}`}
              value={filter}
              onChange={setFilter}
            />
            <MenuButton
              label="Sort by"
              options={ORDER_NAMES.map((name) => [name, name])}
              value={order}
              onPick={setOrder}
            />
            <Button variant="quiet" icon={FolderPlus} onPress={() => open(FolderForm)}>
              New folder
            </Button>
            <Button variant="quiet" icon={Upload} onPress={() => pick('file')}>
              Upload
            </Button>
            <Button variant="quiet" icon={FolderUp} onPress={() => pick('folder')}>
              Upload folder
            </Button>
            <Button variant="quiet" icon={Download} onPress={() => download(place, [place.path], false)}>
              Download folder
            </Button>
          </>
        ) : (
          <>
            <Button
              aria-label={`${chosen.length.toLocaleString('en')} selected. Clear the selection`}
              onPress={() => setSelected(new Set())}
            >
              {chosen.length.toLocaleString('en')} selected <X className="menu-mark" />
            </Button>
            <span className="grow" />
            <Button
              variant="quiet"
              icon={Download}
              onPress={() => download(place, paths(), isOne && chosen[0]?.kind === 'file')}
            >
              Download
            </Button>
            <Button variant="quiet" icon={Pencil} isDisabled={!isOne} onPress={() => open(RenameForm)}>
              Rename
            </Button>
            <Button variant="quiet" icon={FolderInput} onPress={() => open(MoveForm)}>
              Move
            </Button>
            <Button
              variant="quiet"
              icon={Lock}
              isDisabled={chosen.every(({ kind }) => kind === 'link')}
              onPress={() => open(ModeForm)}
            >
              Permissions
            </Button>
            {!sftpOnly && (
              <Button variant="quiet" icon={UserRound} onPress={() => open(OwnerForm)}>
                Owner
              </Button>
            )}
            <Button variant="quiet" icon={Trash2} onPress={remove}>
              Delete
            </Button>
          </>
        )}
      </div>
      {view.truncated && (
        <Notice tone="info">This folder has more entries than are shown. Type a path to open one.</Notice>
      )}
      {entries.length > 0 ? (
        <EntryList
          viewport={list}
          entries={entries}
          selected={selected}
          onSelect={setSelected}
          onOpen={({ name }) => goTo(place.serverId, { path: childOf(place.path, name) })}
          shortcuts={{
            Backspace: () => goTo(place.serverId, { path: parentOf(place.path) }),
            ...(isOne && { F2: () => open(RenameForm) }),
            ...(chosen.length > 0 && { Delete: remove }),
          }}
        />
      ) : sorted.length > 0 ? (
        <Empty icon={SearchX} title="No name matches the filter" />
      ) : (
        <Empty icon={FolderOpen} title="This folder is empty">
          Drop files or folders here to upload them.
        </Empty>
      )}
      <div className="file-dock">
        {form && (
          <form.Form
            key={form.entries.map(({ name }) => name).join('/')}
            folder={place.path}
            entries={form.entries}
            onDone={(action) => {
              setForm(null);
              if (action) runAction(place, action);
            }}
          />
        )}
        {dock}
      </div>
    </DropZone>
  );
}
