import { Button } from '../../../ui/button.tsx';
import { Field } from '../../../ui/field.tsx';
import { takeFocus } from '../../../ui/focus.ts';
import { Form } from '../../../ui/form.tsx';
import { LongText } from '../../../ui/long-text.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { review as reviewAgain, save, storeDraft, type Draft } from './drafts.ts';
import { useSftpOnly } from '../../connection/sftp-only.tsx';

export function SaveReview({ draft, review }: { draft: Draft; review: NonNullable<Draft['review']> }) {
  const { conflict, sha256, diff, sudo } = review;
  const sftpOnly = useSftpOnly(draft.serverId);
  const back = (
    <Button ref={takeFocus} onPress={() => storeDraft({ ...draft, review: undefined })}>
      Back to editing
    </Button>
  );

  if (conflict) {
    const { merged } = conflict;
    const goOn = (text: string) => {
      storeDraft({ ...draft, base: conflict.text, text, review: undefined });
      reviewAgain({ serverId: draft.serverId, path: draft.path, sudo });
    };
    return (
      <section key="conflict" className="save-review stack" aria-label="Conflict">
        <Notice tone="warning">
          <strong>This file was changed on the server while you were editing.</strong> Nothing was saved, and
          your text is still in the editor.
          {merged === null && ' You changed the same lines, so the two cannot be combined for you.'}
        </Notice>
        <LongText label="What changed on the server" kind="diff" text={conflict.diff} />
        <div className="row end wrap">
          {back}
          <Button onPress={() => goOn(draft.text)}>Use only mine</Button>
          {merged !== null && (
            <Button variant="primary" onPress={() => goOn(merged)}>
              Keep both
            </Button>
          )}
        </div>
      </section>
    );
  }

  return (
    <section className="save-review" aria-label="Review">
      <Form onSubmit={() => save(draft, review)}>
        {sha256 === null && (
          <Notice tone="warning">
            This file is no longer on the server. Saving makes a new one, in UTF-8.
          </Notice>
        )}
        <LongText label="What saving changes" kind="diff" text={diff} />
        {!sftpOnly && (
          <Field
            label="Check (optional)"
            mono
            placeholder="Such as nginx -t"
            hint="A command that runs after saving. If it fails, the old text is put back."
            value={draft.check ?? ''}
            onChange={(check) => storeDraft({ ...draft, check })}
          />
        )}
        <div className="row end wrap">
          {back}
          <Button type="submit" variant="primary">
            {sudo ? 'Save as root' : 'Save'}
          </Button>
        </div>
      </Form>
    </section>
  );
}
