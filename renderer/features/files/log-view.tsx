import { Pause, Play, ScrollText, SearchX } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import type { LogCursor, LogRead, Place } from '../../../main/contract/file-manager.ts';
import { messageOf } from '../../../main/contract/refusal.ts';
import { ask } from '../../state/engine.ts';
import { Button } from '../../ui/button.tsx';
import { takeLostFocus } from '../../ui/focus.ts';
import { Dot, Empty, Loading } from '../../ui/layout.tsx';
import { LongText } from '../../ui/long-text.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { SearchBox } from '../../ui/search-box.tsx';

const POLL_MS = 700;
const KEPT_LINES = 10_000;
const KEPT_CHARACTERS = 2_000_000;

const EVENTS = {
  rotated: 'The log was replaced by a new file.',
  truncated: 'The log was emptied or rewritten.',
  skipped: 'Lines came too fast, and some were skipped.',
};

/** No filter hides an event. */
interface Line {
  text: string;
  isEvent?: boolean;
}

type Log = Pick<LogRead, 'unfinished' | 'missing'> & { lines: Line[] };

function withRead(before: Log | null, { parts, unfinished, missing }: LogRead): Log {
  const added = parts.flatMap((part): Line[] =>
    'lines' in part
      ? part.lines.map((text) => ({ text }))
      : [{ text: `── ${EVENTS[part.event]} ──`, isEvent: true }],
  );
  if (added.length === 0 && before?.unfinished === unfinished && before.missing === missing) return before;
  const lines = [...(before?.lines ?? []), ...added].slice(-KEPT_LINES);
  let characters = 0;
  const lastDropped = lines.findLastIndex(({ text }) => (characters += text.length) > KEPT_CHARACTERS);
  return { lines: lines.slice(lastDropped + 1), unfinished, missing };
}

/** A failure pauses it, since a repeated failure to log in counts against the account. */
function useLog({ serverId, path, sudo }: Place) {
  const [log, setLog] = useState<Log | null>(null);
  const [pause, setPause] = useState<{ error?: string } | null>(null);
  const cursor = useRef<LogCursor>(null);
  useEffect(() => {
    if (pause) return;
    let isOn = true;
    let timer: number | undefined;
    const poll = () =>
      void ask('readLog', { serverId, path, sudo, cursor: cursor.current }).then(
        (read) => {
          if (!isOn) return;
          cursor.current = read.cursor;
          setLog((before) => withRead(before, read));
          timer = window.setTimeout(poll, POLL_MS);
        },
        (error: unknown) => isOn && setPause({ error: messageOf(error) }),
      );
    poll();
    return () => {
      isOn = false;
      clearTimeout(timer);
    };
  }, [serverId, path, sudo, pause]);
  return { log, pause, setPause };
}

export function LogView({ place, dock, onClose }: { place: Place; dock: ReactNode; onClose: () => void }) {
  const { log, pause, setPause } = useLog(place);
  const [filter, setFilter] = useState('');
  const text = useMemo(() => {
    const wanted = filter.toLowerCase();
    const all: Line[] = log ? [...log.lines, ...(log.unfinished ? [{ text: log.unfinished }] : [])] : [];
    const shown = all.filter((line) => line.isEvent ?? line.text.toLowerCase().includes(wanted));
    return shown.map((line) => line.text).join('\n');
  }, [log, filter]);

  return (
    <div className="path-view">
      <div className="bar row file-actions" role="toolbar" aria-label="Actions">
        <Dot tint={pause ? 'neutral' : 'good'} />
        <small className="log-state">{pause ? 'Paused' : 'Live'}</small>
        <SearchBox label="Filter lines" placeholder="Only lines with…" value={filter} onChange={setFilter} />
        <Button
          ref={takeLostFocus}
          variant="quiet"
          icon={pause ? Play : Pause}
          onPress={() => setPause(pause ? null : {})}
        >
          {pause ? 'Resume' : 'Pause'}
        </Button>
        <Button onPress={onClose}>Stop following</Button>
      </div>
      {text !== '' ? (
        <div className="file-text">
          <LongText
            label={filter ? 'Matching lines' : 'The newest lines'}
            kind="text"
            text={text}
            followEnd
          />
        </div>
      ) : log === null && !pause ? (
        <Loading>Reading the log…</Loading>
      ) : (
        <Empty icon={filter ? SearchX : ScrollText} title={filter ? 'No line matches yet' : 'No lines yet'}>
          New lines appear as they are written.
        </Empty>
      )}
      <div className="file-dock">
        {log?.missing && (
          <Notice tone="info">The file is gone. Gatehouse waits for a new one of this name.</Notice>
        )}
        {pause?.error !== undefined && <Failure message={pause.error} onRetry={() => setPause(null)} />}
        {dock}
      </div>
    </div>
  );
}
