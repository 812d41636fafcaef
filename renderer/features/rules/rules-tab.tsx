import { create } from 'zustand';
import type { OwnerPatterns } from '../../../main/contract/settings.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import type { OwnerAnswer } from '../../../main/contract/window.ts';
import { change } from '../../state/engine.ts';
import type { ServerProps } from '../../state/navigation.ts';
import { useRequest } from '../../state/queries.ts';
import { useUnsavedForms, type UnsavedForm } from '../../state/unsaved.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { Loading, Page, PageSection } from '../../ui/layout.tsx';
import { Failure, ReportNotice } from '../../ui/notice.tsx';
import { Allowances } from './allowances.tsx';
import { NamedSecrets } from './named-secrets.tsx';
import { Sites } from './sites.tsx';
import { TryCommand } from './try-command.tsx';
import { Variables } from './variables.tsx';

type Texts = Record<'rules' | keyof OwnerPatterns, string>;

// Unsaved edits survive a look at another tab.
const useGeneralDraft = create<{ text: string | null }>(() => ({ text: null }));
const useServerDrafts = create<Record<string, Texts | null>>(() => ({}));

const toList = (text: string) => text.split('\n').flatMap((line) => line.trim() || []);

function textsOf({ rules, patterns: { alwaysAsk, never, secretPaths } }: ServerView): Texts {
  return {
    rules,
    alwaysAsk: alwaysAsk.join('\n'),
    never: never.join('\n'),
    secretPaths: secretPaths.join('\n'),
  };
}

function patternsOf({ alwaysAsk, never, secretPaths }: Texts): OwnerPatterns {
  return { alwaysAsk: toList(alwaysAsk), never: toList(never), secretPaths: toList(secretPaths) };
}

const unsavedRules = (serverId: string, which: string): UnsavedForm => ({
  route: { page: 'server', serverId, tab: 'rules' },
  message: `Your edits of ${which} are not saved, and do not apply yet`,
});

interface EditorProps {
  server: ServerView;
  general: OwnerAnswer<'readRules'>;
  refetchGeneral: () => Promise<unknown>;
}

function Editor({ server, general, refetchGeneral }: EditorProps) {
  const serverId = server.id;
  const editedText = useGeneralDraft(({ text }) => text);
  const edited = useServerDrafts((drafts) => drafts[serverId] ?? null);
  const action = useAction();
  const text = editedText ?? general.text;
  const texts = edited ?? textsOf(server);
  const patterns = patternsOf(texts);
  const unsaved = editedText !== null || edited !== null;

  function setGeneral(next: string | null): void {
    useGeneralDraft.setState({ text: next });
    useUnsavedForms.setState({ rules: next === null ? null : unsavedRules(serverId, 'the general rules') });
  }

  function setOwn(next: Texts | null): void {
    useServerDrafts.setState({ [serverId]: next });
    useUnsavedForms.setState({
      [`rules ${serverId}`]: next && unsavedRules(serverId, `the rules for ${server.name}`),
    });
  }

  const bind = (key: keyof Texts) => ({
    value: texts[key],
    onChange: (value: string) => {
      setOwn({ ...texts, [key]: value });
    },
  });

  async function save() {
    if (edited) {
      await change('saveServerRules', { serverId, rules: edited.rules, patterns });
      if (useServerDrafts.getState()[serverId] === edited) setOwn(null);
    }
    if (editedText !== null) {
      await change('saveGeneralRules', { text: editedText });
      await refetchGeneral();
      if (useGeneralDraft.getState().text === editedText) setGeneral(null);
    }
    return { ok: true, message: 'The rules are saved.' };
  }

  return (
    <>
      <Page>
        <PageSection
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
        </PageSection>
        <PageSection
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
        </PageSection>
        <Allowances server={server} />
        <Sites key={serverId} server={server} />
        <NamedSecrets server={server} />
        <Variables key={`variables ${serverId}`} server={server} />
      </Page>
      <footer className="save-bar row">
        <div className="grow">
          {unsaved && action.report?.ok !== false ? (
            <span className="hint">Your changes apply once you save them.</span>
          ) : (
            <ReportNotice report={action.report} />
          )}
        </div>
        <Button
          variant="quiet"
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
          variant="primary"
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
  const { data, error, refetch } = useRequest('readRules', {});
  if (error !== null) return <Failure message={error} />;
  return data ? (
    <Editor server={server} general={data} refetchGeneral={refetch} />
  ) : (
    <Loading>Loading…</Loading>
  );
}
