import { Download, File, Radio, Search } from 'lucide-react';
import { lazy, Suspense, useRef, useState, type ReactNode } from 'react';
import type { Place } from '../../../../main/contract/file-manager.ts';
import type { PathView } from '../../../../main/contract/views.ts';
import { sizeInWords } from '../../../../main/contract/words.ts';
import { Button } from '../../../ui/button.tsx';
import { Confirm } from '../../../ui/confirm.tsx';
import { formatMoment } from '../../../ui/format.ts';
import { Badge, Empty, Loading } from '../../../ui/layout.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { SafeText } from '../../../ui/safe-text.tsx';
import { LogView } from '../log-view.tsx';
import { accessInWords } from '../mode-words.ts';
import { download } from '../start-transfers.tsx';
import type { EditorHandle } from './code-editor.tsx';
import { review, storeDraft, type Draft } from './drafts.ts';
import { SaveReview } from './save-review.tsx';
import { useSftpOnly } from '../../connection/sftp-only.tsx';

const CodeEditor = lazy(() => import('./code-editor.tsx'));

type FileContent = PathView & { kind: 'file' };

const factsOf = ({ entry: { size, mode, owner, mtimeMs }, format }: FileContent) =>
  [sizeInWords(size), format, `${accessInWords(mode)} (${mode})`, owner, formatMoment(mtimeMs)]
    .filter(Boolean)
    .join(' · ');

interface Props {
  place: Place;
  /** Null if it cannot be read any more. Its draft is still shown. */
  file: FileContent | null;
  draft: Draft | undefined;
  dock: ReactNode;
}

export function FileView({ place, file, draft, dock }: Props) {
  const editor = useRef<EditorHandle>(null);
  const sftpOnly = useSftpOnly(place.serverId);
  const [isFollowing, setFollowing] = useState(false);
  const [isDiscarding, setDiscarding] = useState(false);
  const text = draft?.text ?? file?.text ?? null;
  const readOnly = !draft && file?.truncated === true;
  const startReview = () => draft && review(place);

  if (isFollowing) return <LogView place={place} dock={dock} onClose={() => setFollowing(false)} />;
  return (
    <div className="path-view">
      <div className="bar row file-actions" role="toolbar" aria-label="Actions">
        {draft && <Badge tint="warning">Unsaved</Badge>}
        <small className="grow one-line">{file && <SafeText text={factsOf(file)} />}</small>
        {text !== null && !draft?.review && (
          <Button variant="quiet" icon={Search} onPress={() => editor.current?.find()}>
            Find
          </Button>
        )}
        {!draft && (
          <>
            {!sftpOnly && (
              <Button variant="quiet" icon={Radio} onPress={() => setFollowing(true)}>
                Follow live
              </Button>
            )}
            <Button variant="quiet" icon={Download} onPress={() => download(place, [place.path], true)}>
              Download
            </Button>
          </>
        )}
        {draft && !draft.review && (
          <>
            <Button variant="quiet" onPress={() => setDiscarding(true)}>
              Discard
            </Button>
            <Button variant="primary" onPress={startReview}>
              Review and save
            </Button>
          </>
        )}
      </div>
      {draft?.review && <SaveReview draft={draft} review={draft.review} />}
      {text === null ? (
        <Empty icon={File} title="This is not a text file">
          Download it to open it.
        </Empty>
      ) : (
        <Suspense fallback={<Loading>Opening the editor…</Loading>}>
          <CodeEditor
            ref={editor}
            path={place.path}
            text={text}
            readOnly={readOnly}
            hidden={draft?.review !== undefined}
            onChange={(next) => storeDraft({ base: text, ...draft, ...place, text: next })}
            onSave={startReview}
          />
        </Suspense>
      )}
      <div className="file-dock">
        {readOnly && text !== null && (
          <Notice tone="info">
            This file is too large to edit, and only its start is shown.
            {!sftpOnly && ' Follow live shows its end.'}
          </Notice>
        )}
        {dock}
        {isDiscarding && draft && (
          <Confirm
            verb="Discard my changes"
            onAnswer={(yes) => {
              setDiscarding(false);
              if (yes) storeDraft({ ...draft, text: draft.base });
            }}
          >
            What you typed is not saved, and would be lost.
          </Confirm>
        )}
      </div>
    </div>
  );
}
