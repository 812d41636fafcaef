import { File, FileQuestion, Folder, FolderOpen, Link } from 'lucide-react';
import { useMemo, useState } from 'react';
import type { FileEntry, PathView } from '../../../main/contract/views.ts';
import { sizeInWords } from '../../../main/contract/words.ts';
import { formatMoment } from '../../ui/format.ts';
import { Empty } from '../../ui/layout.tsx';
import { LongText } from '../../ui/long-text.tsx';
import { Notice } from '../../ui/notice.tsx';
import { PickList } from '../../ui/pick-list.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { childOf } from './remote-path.ts';

const icons = { file: File, folder: Folder, link: Link, other: FileQuestion };
const collator = new Intl.Collator(undefined, { numeric: true });
const foldersFirst = (a: FileEntry, b: FileEntry) =>
  Number(b.kind === 'folder') - Number(a.kind === 'folder') || collator.compare(a.name, b.name);

function EntryRow({ entry }: { entry: FileEntry }) {
  const Icon = icons[entry.kind];
  return (
    <>
      <Icon className={`entry-icon ${entry.kind}`} />
      <span className="grow one-line">
        <SafeText text={entry.target === null ? entry.name : `${entry.name} → ${entry.target}`} />
      </span>
      <small className="entry-size">{entry.kind === 'file' && sizeInWords(entry.size)}</small>
      <small className="entry-owner one-line">
        {entry.mode} <SafeText text={entry.owner} />
      </small>
      <small className="entry-time">{formatMoment(entry.mtimeMs)}</small>
    </>
  );
}

interface EntriesProps {
  entries: FileEntry[];
  autoFocus: boolean;
  onOpen: (entry: FileEntry) => void;
}

function Entries({ entries, autoFocus, onOpen }: EntriesProps) {
  const sorted = useMemo(() => entries.toSorted(foldersFirst), [entries]);
  const [selected, setSelected] = useState<string | null>(null);
  if (entries.length === 0) return <Empty icon={FolderOpen} title="This folder is empty" />;
  return (
    <PickList
      label="Entries"
      items={sorted}
      idOf={({ name }) => name}
      rowHeight={30}
      autoFocus={autoFocus}
      selected={selected}
      onSelect={({ name }) => setSelected(name)}
      onOpen={onOpen}
    >
      {(entry) => <EntryRow entry={entry} />}
    </PickList>
  );
}

export function PathContents({ view, onOpen }: { view: PathView; onOpen: (path: string) => void }) {
  // The list of a folder that was opened from the list before it takes over the focus.
  const [opened, setOpened] = useState(false);
  if (view.kind === 'folder') {
    return (
      <>
        {view.truncated && (
          <Notice tone="info">This folder has more entries than are shown. Type a path to open one.</Notice>
        )}
        <Entries
          key={view.path}
          entries={view.entries}
          autoFocus={opened}
          onOpen={({ name }) => {
            setOpened(true);
            onOpen(childOf(view.path, name));
          }}
        />
      </>
    );
  }
  const { size, mode, owner, mtimeMs } = view.entry;
  const about = [sizeInWords(size), `mode ${mode}`, owner, formatMoment(mtimeMs)].join(' · ');
  if (view.text === null) {
    return (
      <Empty icon={File} title="This is not a text file. Download it to open it.">
        <SafeText text={about} />
      </Empty>
    );
  }
  return (
    <>
      {view.truncated && (
        <Notice tone="info">Only the start of this file is shown. Download it to see the rest.</Notice>
      )}
      <div className="file-text">
        <LongText label={about} kind="text" text={view.text.replaceAll('\r\n', '\n')} />
      </div>
    </>
  );
}
