import { useVirtualizer } from '@tanstack/react-virtual';
import { Check, File, FileQuestion, Folder, Link } from 'lucide-react';
import {
  memo,
  useId,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type MouseEvent,
  type RefObject,
} from 'react';
import type { FileEntry } from '../../../../main/contract/views.ts';
import { sizeInWords } from '../../../../main/contract/words.ts';
import { formatMoment } from '../../../ui/format.ts';
import { SafeText } from '../../../ui/safe-text.tsx';
import { accessInWords } from '../mode-words.ts';

const ROW_HEIGHT = 30;
const icons = { file: File, folder: Folder, link: Link, other: FileQuestion };

const EntryRow = memo(function EntryRow({ entry }: { entry: FileEntry }) {
  const { kind, name, target, size, mode, owner, mtimeMs } = entry;
  const Icon = icons[kind];
  return (
    <>
      <span className="entry-tick">
        <Check />
      </span>
      <Icon className={`entry-icon ${kind}`} />
      <span className="grow one-line">
        <SafeText text={target === null ? name : `${name} → ${target}`} />
      </span>
      <small className="entry-size">{kind === 'file' && sizeInWords(size)}</small>
      <small className="entry-access">{kind !== 'link' && accessInWords(mode)}</small>
      <small className="entry-owner one-line">
        <SafeText text={owner.replace(/^(.*):\1$/, '$1')} />
      </small>
      <small className="entry-time">{formatMoment(mtimeMs)}</small>
    </>
  );
});

const isOnTick = ({ target }: MouseEvent) =>
  target instanceof Element && target.closest('.entry-tick') !== null;

interface Props {
  viewport: RefObject<HTMLDivElement | null>;
  entries: FileEntry[];
  selected: ReadonlySet<string>;
  onSelect: (names: ReadonlySet<string>) => void;
  onOpen: (entry: FileEntry) => void;
  /** By the key's name. */
  shortcuts: Partial<Record<string, () => void>>;
}

/** Selects as a desktop's file manager does. Only the rows in view are drawn. */
export function EntryList({ viewport, entries, selected, onSelect, onOpen, shortcuts }: Props) {
  const id = useId();
  const virtualizer = useVirtualizer({
    count: entries.length,
    getScrollElement: () => viewport.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
    useFlushSync: false,
  });
  const shown = virtualizer.getVirtualItems();
  // By name, since a reload may shift the rows.
  const [cursor, setCursor] = useState<string>();
  const anchor = useRef<string>(undefined);
  const at = useMemo(() => entries.findIndex(({ name }) => name === cursor), [entries, cursor]);

  function pick(index: number, how: 'only' | 'toggle' | 'range' | 'move') {
    const name = entries[index]?.name;
    if (name === undefined) return;
    setCursor(name);
    const from = how === 'range' ? entries.findIndex((entry) => entry.name === anchor.current) : -1;
    if (from >= 0) {
      const range = entries.slice(Math.min(from, index), Math.max(from, index) + 1);
      onSelect(new Set(range.map((entry) => entry.name)));
      return;
    }
    anchor.current = name;
    if (how === 'move') return;
    const next = new Set(how === 'toggle' ? selected : []);
    if (!next.delete(name)) next.add(name);
    onSelect(next);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey } = event;
    const command = event.ctrlKey || event.metaKey;
    const current = entries[at];
    const moveTo = (wanted: number) => () => {
      const index = Math.max(0, Math.min(wanted, entries.length - 1));
      pick(index, shiftKey ? 'range' : command ? 'move' : 'only');
      virtualizer.scrollToIndex(index);
    };
    const keys: Props['shortcuts'] = {
      ...shortcuts,
      ArrowDown: moveTo(at + 1),
      ArrowUp: moveTo(at - 1),
      PageDown: moveTo(at + 10),
      PageUp: moveTo(at - 10),
      Home: moveTo(0),
      End: moveTo(entries.length),
      ' ': () => pick(at, 'toggle'),
      Escape: () => onSelect(new Set()),
      Enter: current && (() => onOpen(current)),
      a: command ? () => onSelect(new Set(entries.map(({ name }) => name))) : undefined,
    };
    if (keys[key]) event.preventDefault();
    keys[key]?.();
  }

  return (
    <div
      ref={viewport}
      className="pick-list entry-list"
      role="listbox"
      aria-label="Entries"
      aria-multiselectable
      aria-activedescendant={shown.some(({ index }) => index === at) ? `${id}-${at}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div role="presentation" style={{ height: virtualizer.getTotalSize(), paddingTop: shown[0]?.start }}>
        {shown.map(({ index }) => {
          const entry = entries[index];
          if (!entry) return null;
          return (
            <div
              key={entry.name}
              id={`${id}-${index}`}
              className={`pick-row ${index === at ? 'cursor' : ''}`}
              style={{ height: ROW_HEIGHT }}
              role="option"
              aria-selected={selected.has(entry.name)}
              aria-posinset={index + 1}
              aria-setsize={entries.length}
              onClick={(event) => {
                const toggles = event.ctrlKey || event.metaKey || isOnTick(event);
                pick(index, event.shiftKey ? 'range' : toggles ? 'toggle' : 'only');
              }}
              onDoubleClick={(event) => !isOnTick(event) && onOpen(entry)}
            >
              <EntryRow entry={entry} />
            </div>
          );
        })}
      </div>
    </div>
  );
}
