import { useId, useState } from 'react';
import type { RecipeDetail } from '../../../main/contract/recipes.ts';
import { ask } from '../../state/engine.ts';
import { currentRoute, navigate, type Route } from '../../state/navigation.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { ItemHeading, ItemPage } from '../../ui/item-page.tsx';
import { Failure, Notice, ReportNotice } from '../../ui/notice.tsx';
import { checkDraft, draftOf, type Draft } from './draft.ts';
import { storeDraft, keyOf, useDrafts, type Origin } from './drafts.ts';
import { ParametersEditor } from './editor-lists.tsx';
import { useLastSave } from './last-save.ts';
import { OneAtATime } from './server-picker.tsx';
import { StepsEditor } from './steps-editor.tsx';
import { useRecipe } from './use-recipe.ts';

interface VersionConflictProps {
  editing: NonNullable<Draft['editing']>;
  stored: RecipeDetail | null;
  onChange: (editing: Draft['editing']) => void;
}

/** An assistant may change, rename or delete the recipe while the owner edits it. Neither side's work is lost. */
function VersionConflict({ editing, stored, onChange }: VersionConflictProps) {
  if (!stored) {
    return (
      <Notice tone="warning" action={<Button onPress={() => onChange(null)}>Go on as a new recipe</Button>}>
        The recipe that you are editing was deleted or renamed. Your text is still here.
      </Notice>
    );
  }
  const { version } = stored.recipe;
  if (version === editing.version) return null;
  return (
    <Notice
      tone="warning"
      action={<Button onPress={() => onChange({ ...editing, version })}>Go on with mine</Button>}
    >
      Version {version} was stored while you were editing. If you go on, yours becomes the newest, and that
      one stays among the earlier versions.
    </Notice>
  );
}

function Editor({ origin, stored }: { origin: Origin; stored: RecipeDetail | null }) {
  const formId = useId();
  const edited = useDrafts()[keyOf(origin)]?.draft;
  const [initial, setUntouched] = useState(() => draftOf(stored, origin.doing === 'copy'));
  if (stored && initial.editing && initial.editing.version !== stored.recipe.version)
    setUntouched(draftOf(stored));
  const [tried, setTried] = useState(false);
  const [discarding, setDiscarding] = useState(false);
  const action = useAction();
  const draft = edited ?? initial;
  const errors = tried ? checkDraft(draft).errors : {};
  const [firstError] = Object.values(errors);
  const set = (part: Partial<Draft>) => storeDraft(origin, { ...draft, ...part });
  const bind = (field: 'name' | 'description' | 'prerequisites' | 'success_criteria') => ({
    value: draft[field],
    error: errors[field],
    onChange: (text: string) => set({ [field]: text }),
  });

  const back: Route = { page: 'recipes', name: stored?.recipe.name };

  function discard(): void {
    navigate(back);
    storeDraft(origin, null);
  }

  async function save(): Promise<void> {
    setTried(true);
    const { request } = checkDraft(draft);
    if (!request) return;
    const route = currentRoute();
    const saved = await ask('saveRecipe', request);
    const newer = useDrafts.getState()[keyOf(origin)]?.draft;
    const { name, version } = saved;
    storeDraft(origin, null);
    // What was typed while the answer was on its way.
    if (newer && newer !== draft)
      storeDraft({ name, doing: 'edit' }, { ...newer, editing: { name, version } });
    useLastSave.setState({ saved });
    if (currentRoute() === route) navigate({ page: 'recipes', name });
  }

  const footer = (
    <div className="save-bar row">
      {discarding ? (
        <div className="grow">
          <Confirm verb="Discard" onAnswer={(yes) => (yes ? discard() : setDiscarding(false))}>
            Discard what you have not saved?
          </Confirm>
        </div>
      ) : (
        <>
          <div className="grow">
            {firstError ? (
              <Failure message={`Not saved. ${firstError}`} />
            ) : (
              <ReportNotice report={action.report} />
            )}
            {edited && !firstError && !action.report && (
              <span className="hint">Your draft is kept until you quit Gatehouse.</span>
            )}
          </div>
          <Button variant="quiet" isDisabled={!edited} onPress={() => setDiscarding(true)}>
            Discard
          </Button>
          <Button variant="primary" type="submit" form={formId} isPending={action.pending}>
            Save
          </Button>
        </>
      )}
    </div>
  );
  return (
    <ItemPage back={back} footer={footer}>
      <ItemHeading title={draft.editing ? `Edit ${draft.editing.name}` : 'New recipe'}>
        {draft.editing && !action.pending && (
          <VersionConflict
            editing={draft.editing}
            stored={stored}
            onChange={(editing) => {
              action.dismiss();
              set({ editing });
            }}
          />
        )}
      </ItemHeading>
      <Form id={formId} className="page-column recipe-form" onSubmit={() => action.run(save)}>
        <div className="stack">
          <Field label="Name" {...bind('name')} />
          <Field
            label="Description"
            rows={2}
            placeholder="What it does, and when to use it"
            {...bind('description')}
          />
        </div>
        <StepsEditor steps={draft.steps} errors={errors} onChange={(steps) => set({ steps })} />
        <OneAtATime
          checked={draft.one_at_a_time ?? false}
          onChange={(on) => set({ one_at_a_time: on || undefined })}
        />
        <ParametersEditor
          items={draft.parameters}
          errors={errors}
          onChange={(parameters) => set({ parameters })}
        />
        <div className="stack">
          <Field label="Needs beforehand" rows={1} placeholder="Optional" {...bind('prerequisites')} />
          <Field
            label="How to tell that it worked"
            rows={1}
            placeholder="Optional"
            {...bind('success_criteria')}
          />
        </div>
      </Form>
    </ItemPage>
  );
}

export function EditorPage({ origin }: { origin: Origin }) {
  const { data, error, isLoading } = useRecipe(origin.name);
  const hasDraft = keyOf(origin) in useDrafts();
  if (isLoading) return null;
  if (error === null || hasDraft) return <Editor origin={origin} stored={data} />;
  return (
    <ItemPage back={{ page: 'recipes' }}>
      <Failure message={error} />
    </ItemPage>
  );
}
