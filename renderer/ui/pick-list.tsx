import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useId, useRef, type KeyboardEvent, type ReactNode } from 'react';

interface Props<Item> {
  label: string;
  items: Item[];
  idOf: (item: Item) => string;
  rowHeight: number;
  /** Takes the focus when it appears, unless something else has it. */
  autoFocus?: boolean;
  selected: string | null;
  onSelect: (item: Item) => void;
  /** A click, or Enter on the selected row. */
  onOpen?: (item: Item) => void;
  onNearEnd?: () => void;
  children: (item: Item) => ReactNode;
}

/** A list of any length with one selected row. Only the rows in view are drawn. */
export function PickList<Item>(props: Props<Item>) {
  const { label, items, idOf, rowHeight, autoFocus, selected, onSelect, onOpen, onNearEnd, children } = props;
  const id = useId();
  const viewport = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => viewport.current,
    estimateSize: () => rowHeight,
    overscan: 12,
    useFlushSync: false,
  });
  const shown = virtualizer.getVirtualItems();
  const at = items.findIndex((item) => idOf(item) === selected);

  const nearEnd = shown.at(-1)?.index === items.length - 1;
  useEffect(() => {
    if (nearEnd) onNearEnd?.();
  }, [nearEnd, items.length, onNearEnd]);

  useEffect(() => {
    if (autoFocus && document.activeElement === document.body) viewport.current?.focus();
  }, [autoFocus]);

  function onKeyDown(event: KeyboardEvent): void {
    const current = items[at];
    if (event.key === 'Enter' && current) {
      // Or the same key would go on to press whatever takes the focus next.
      event.preventDefault();
      onOpen?.(current);
    }
    const moves: Record<string, number> = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + 10,
      PageUp: at - 10,
      Home: 0,
      End: items.length,
    };
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(move, items.length - 1));
    const next = items[index];
    if (next) onSelect(next);
    virtualizer.scrollToIndex(index);
  }

  return (
    <div
      ref={viewport}
      className="pick-list"
      role="listbox"
      aria-label={label}
      aria-activedescendant={at === -1 ? undefined : `${id}-${at}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div role="presentation" style={{ height: virtualizer.getTotalSize(), paddingTop: shown[0]?.start }}>
        {shown.map(({ index }) => {
          const item = items[index];
          if (item === undefined) return null;
          return (
            <div
              key={idOf(item)}
              id={`${id}-${index}`}
              className="pick-row"
              style={{ height: rowHeight }}
              role="option"
              aria-selected={index === at}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              onClick={() => {
                onSelect(item);
                onOpen?.(item);
              }}
            >
              {children(item)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
