import { ShieldAlert } from 'lucide-react';
import type { FileReport } from '../../../main/contract/file-manager.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { Button, Spinner } from '../../ui/button.tsx';
import { Notice, toneOf } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { useUndo } from '../activity/call-undo.tsx';
import { dismiss, useWork, type Work } from './work.ts';

export const ABOUT_ROOT = 'Root is the server’s administrator, and may read and change anything.';

interface OutcomeProps {
  work: Work;
  report: FileReport;
  user: string;
  offersUndo: boolean;
  /** It was done to what is shown now. */
  isHere: boolean;
}

function Outcome({ work, report, user, offersUndo, isHere }: OutcomeProps) {
  const undo = useUndo(report.change ?? null);
  const { retryAsRoot } = work;
  // "Deleted" must not stay once it is no longer true.
  const isUndone = undo.state !== null && !undo.canUndo && report.ok && !report.partly;
  return (
    <>
      {!isUndone && (
        <Notice
          tone={report.stopped ? 'info' : toneOf(report)}
          onDismiss={() => dismiss(work.id)}
          action={
            <>
              {offersUndo && undo.button}
              {retryAsRoot && (
                <Button icon={ShieldAlert} onPress={retryAsRoot}>
                  Try as root
                </Button>
              )}
            </>
          }
        >
          {!report.ok && (
            <strong className="outcome-title">
              <SafeText text={work.label} />
            </strong>
          )}
          {retryAsRoot && <p>{`Your account, ${user}, is not allowed to do this. ${ABOUT_ROOT}`}</p>}
          <p className={retryAsRoot && 'hint'}>
            <SafeText text={report.message} />
          </p>
          {report.output && (!retryAsRoot || report.change) && (
            <code>
              <SafeText text={report.output} />
            </code>
          )}
        </Notice>
      )}
      {offersUndo && (isHere || !isUndone) && undo.outcome}
    </>
  );
}

export function WorkList({
  server,
  path,
  offersUndo,
}: {
  server: ServerView;
  path: string;
  offersUndo: boolean;
}) {
  return useWork(({ all }) => all)
    .filter(({ serverId }) => serverId === server.id)
    .map((work) => {
      const { id, label, question, report } = work;
      if (report)
        return (
          <Outcome
            key={id}
            {...{ work, report, offersUndo }}
            user={server.user}
            isHere={work.path === path}
          />
        );
      return (
        <div key={id}>
          {question ?? (
            <p className="row hint working" role="status">
              <Spinner />
              <span className="one-line">
                <SafeText text={`${label}…`} />
              </span>
            </p>
          )}
        </div>
      );
    });
}
