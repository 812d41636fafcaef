import { useCallback, useMemo, useState } from 'react';
import type { OwnerPatterns } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import type { OwnerAnswer } from '../../../main/contract/window.ts';
import { cell, cells, useCell } from '../../state/cell.ts';
import { ask, change } from '../../state/engine.ts';
import type { ServerProps } from '../../state/place.ts';
import { setDraft, type Unsaved } from '../../state/unsaved.ts';
import { useAction } from '../../state/use-action.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { Loading, Page, Part } from '../../ui/layout.tsx';
import { Failure, Outcome } from '../../ui/notice.tsx';
import { NamedSecrets } from './named-secrets.tsx';
import { TryCommand } from './try-command.tsx';

type Texts = Record<'rules' | keyof OwnerPatterns, string>;

// Unsaved edits survive a look at another tab.
const generalDraft = cell<string | null>(null);
const serverDrafts = cells<Texts | null>(null);

const toList = (text: string) => text.split('\n').flatMap((line) => line.trim() || []);

function textsOf({ rules, patterns: { alwaysAsk, never, secretPaths } }: ServerView): Texts {
  return {
    rules,
    alwaysAsk: alwaysAsk.join('\n'),
    never: never.join('\n'),
    secretPaths: secretPaths.join('\n'),
  };
}

function usePatterns({ alwaysAsk, never, secretPaths }: Texts): OwnerPatterns {
  return useMemo(
    () => ({ alwaysAsk: toList(alwaysAsk), never: toList(never), secretPaths: toList(secretPaths) }),
    [alwaysAsk, never, secretPaths],
  );
}

const unsavedRules = (serverId: string, which: string): Unsaved => ({
  at: { page: 'server', serverId, tab: 'rules' },
  fact: `Your edits of ${which} are not saved, and do not apply yet`,
});

function Editor({ server, general }: { server: ServerView; general: OwnerAnswer<'readRules'> }) {
  const serverId = server.id;
  const serverDraft = serverDrafts(serverId);
  const [savedText, setSavedText] = useState(general.text);
  const editedText = useCell(generalDraft);
  const edited = useCell(serverDraft);
  const action = useAction();
  const text = editedText ?? savedText;
  const texts = edited ?? textsOf(server);
  const patterns = usePatterns(texts);
  const unsaved = editedText !== null || edited !== null;

  const setGeneral = (next: string | null) =>
    setDraft(generalDraft, next, unsavedRules(serverId, 'the general rules'));
  const setOwn = (next: Texts | null) =>
    setDraft(serverDrafts(serverId), next, unsavedRules(serverId, `the rules for ${server.name}`));

  const bind = (key: keyof Texts) => ({
    value: texts[key],
    onChange: (value: string) => {
      setOwn({ ...texts, [key]: value });
    },
  });

  async function save() {
    if (edited) {
      await change('saveServerRules', { serverId, rules: edited.rules, patterns });
      if (serverDraft.get() === edited) setOwn(null);
    }
    if (editedText !== null) {
      await change('saveGeneralRules', { text: editedText });
      setSavedText((await ask('readRules', {})).text);
      if (generalDraft.get() === editedText) setGeneral(null);
    }
    return { ok: true, message: 'The rules are saved.' };
  }

  return (
    <>
      <Page>
        <Part
          title="Briefing"
          about="An assistant must accept these rules before it starts, and again when they change. They guide it but cannot force it: the access level and your approvals do that."
        >
          <Field label="General rules, for all servers" rows={9} value={text} onChange={setGeneral} />
          {text !== general.defaultText && (
            <Button onPress={() => setGeneral(general.defaultText)}>Restore default</Button>
          )}
          <Field
            label="This server's own rules"
            rows={3}
            placeholder="The shop is live from 8 to 22. Do not restart anything then."
            {...bind('rules')}
          />
        </Part>
        <Part
          title="Patterns for this server"
          about="One a line, where * stands for anything. They catch accidents. For a hard limit, log in with a restricted account."
        >
          <div className="patterns">
            <Field label="Always ask" rows={3} mono placeholder="docker logs *" {...bind('alwaysAsk')} />
            <Field label="Never allow" rows={3} mono placeholder="docker volume rm *" {...bind('never')} />
            <Field
              label="Paths that hold secrets"
              rows={3}
              mono
              placeholder="/srv/keys/*"
              {...bind('secretPaths')}
            />
          </div>
          <TryCommand serverId={serverId} patterns={patterns} />
        </Part>
        <NamedSecrets server={server} />
      </Page>
      <footer className="save-bar row">
        <div className="grow">
          {unsaved && action.report?.ok !== false ? (
            <span className="hint">Your changes apply once you save them.</span>
          ) : (
            <Outcome report={action.report} />
          )}
        </div>
        <Button
          look="quiet"
          isDisabled={!unsaved}
          onPress={() => {
            setGeneral(null);
            setOwn(null);
            action.dismiss();
          }}
        >
          Discard
        </Button>
        <Button
          look="primary"
          isDisabled={!unsaved}
          isPending={action.pending}
          onPress={() => action.runAndReport(save)}
        >
          Save
        </Button>
      </footer>
    </>
  );
}

export function RulesTab({ server }: ServerProps) {
  const { value, error } = useAnswer(useCallback(() => ask('readRules', {}), []));
  if (error !== null) return <Failure message={error} />;
  return value ? <Editor server={server} general={value} /> : <Loading>Loading…</Loading>;
}
