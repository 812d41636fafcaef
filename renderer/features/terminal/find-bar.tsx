import type { ISearchResultChangeEvent } from '@xterm/addon-search';
import { ChevronDown, ChevronUp, X } from 'lucide-react';
import { useEffect, useState, type KeyboardEvent, type Ref } from 'react';
import { Button } from '../../ui/button.tsx';
import { useTheme } from './appearance.ts';
import { MATCH_LIMIT, type Screen } from './screen.ts';

const ACTIVE = '#f0a00a';

function matchCount({ resultIndex, resultCount }: ISearchResultChangeEvent): string {
  if (resultCount === 0) return 'No match';
  const total = `${resultCount}${resultCount >= MATCH_LIMIT ? '+' : ''}`;
  return resultIndex < 0 ? total : `${resultIndex + 1} of ${total}`;
}

interface Props {
  screen: Screen;
  ref: Ref<HTMLInputElement>;
  onClose: () => void;
}

/** Searches upwards first, because the newest output is at the bottom. */
export function FindBar({ screen: { search }, ref, onClose }: Props) {
  const [text, setText] = useState('');
  const [results, setResults] = useState<ISearchResultChangeEvent | null>(null);
  const { matchBackground } = useTheme();
  useEffect(() => {
    const listening = search.onDidChangeResults(setResults);
    return () => listening.dispose();
  }, [search]);

  function find(direction: 'findPrevious' | 'findNext', wanted = text): void {
    const decorations = {
      matchBackground,
      matchOverviewRuler: matchBackground,
      activeMatchBorder: ACTIVE,
      activeMatchColorOverviewRuler: ACTIVE,
    };
    search[direction](wanted, { decorations });
  }
  function close(): void {
    search.clearDecorations();
    onClose();
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Enter') find(event.shiftKey ? 'findNext' : 'findPrevious');
    else if (event.key === 'Escape') close();
  }

  return (
    <div className="find-bar row" role="search">
      <input
        ref={ref}
        className="input"
        aria-label="Find in the terminal"
        placeholder="Find"
        autoFocus
        value={text}
        onKeyDown={onKeyDown}
        onChange={({ target }) => {
          setText(target.value);
          find('findPrevious', target.value);
        }}
      />
      <span className="hint figures" role="status">
        {text !== '' && results && matchCount(results)}
      </span>
      <Button
        variant="quiet"
        icon={ChevronUp}
        aria-label="Earlier match"
        onPress={() => find('findPrevious')}
      />
      <Button variant="quiet" icon={ChevronDown} aria-label="Later match" onPress={() => find('findNext')} />
      <Button variant="quiet" icon={X} aria-label="Close the search" onPress={close} />
    </div>
  );
}
