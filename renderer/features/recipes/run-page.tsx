import { useState } from 'react';
import { create } from 'zustand';
import type { RecipeDetail, RecipeRun } from '../../../main/contract/recipes.ts';
import { isThisComputer } from '../../../main/contract/settings.ts';
import type { AppState, Card } from '../../../main/contract/views.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';
import { counted } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { takeLostFocus } from '../../ui/focus.ts';
import { Form } from '../../ui/form.tsx';
import { ItemHeading, ItemPage } from '../../ui/item-page.tsx';
import { PageSection } from '../../ui/layout.tsx';
import { Failure, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { isOwnerCall } from '../activity/call-status.ts';
import { PreviewCard } from '../waiting/preview-card.tsx';
import { ChooseFolder } from './choose-folder.tsx';
import { RecipeWarnings } from './recipe-warnings.tsx';
import { Prose } from './recipe-contents.tsx';
import { RunResults, RunningRuns } from './run-results.tsx';
import { OneAtATime, ServerPicker } from './server-picker.tsx';
import { useRecipe } from './use-recipe.ts';

type Request = OwnerParams<'runRecipe'>;

interface RunState {
  /** Null until the owner changes a tick. */
  serverIds: string[] | null;
  typed: ReadonlyMap<string, string>;
  /** Left out, it is as the recipe says. */
  oneAtATime?: boolean;
  results: RecipeRun[] | null;
}

const UNTOUCHED: RunState = { serverIds: null, typed: new Map(), results: null };

// By recipe, and in memory only, as a value may be a secret.
const useRuns = create<{ byName: ReadonlyMap<string, RunState> }>(() => ({ byName: new Map() }));
const useRun = (name: string) => useRuns(({ byName }) => byName.get(name) ?? UNTOUCHED);

function updateRun(name: string, part: Partial<RunState>): void {
  useRuns.setState(({ byName }) => ({
    byName: new Map(byName).set(name, { ...(byName.get(name) ?? UNTOUCHED), ...part }),
  }));
}

const namesOf = (ids: string[], servers: AppState['servers']) =>
  ids.flatMap((id) => servers.find((server) => server.id === id)?.name ?? []);

interface SetupProps {
  state: AppState;
  detail: RecipeDetail;
  onPreview: (preview: { request: Request; card: Card }) => void;
}

function Setup({ state: { servers }, detail: { recipe, content }, onPreview }: SetupProps) {
  const { name, version } = recipe;
  const { serverIds: ticked, typed, oneAtATime = content.one_at_a_time ?? false } = useRun(name);
  const [tried, setTried] = useState(false);
  const action = useAction();
  const remote = servers.filter((server) => !isThisComputer(server)).map(({ id }) => id);
  const serverIds = (ticked ?? (remote.length === 1 ? remote : [])).filter((id) =>
    servers.some((server) => server.id === id),
  );
  const parameters = content.parameters.map((parameter) => {
    const value = typed.get(parameter.name) ?? parameter.default ?? '';
    return { ...parameter, value, missing: value === '' && parameter.default === undefined };
  });

  async function review(): Promise<void> {
    setTried(true);
    if (serverIds.length === 0) throw new Error('Tick at least one server.');
    if (parameters.some(({ missing }) => missing)) return;
    const request = {
      name,
      version,
      serverIds,
      oneAtATime,
      values: Object.fromEntries(parameters.map((one) => [one.name, one.value])),
    };
    onPreview({ request, card: await ask('previewRecipeRun', request) });
  }

  return (
    <Form className="page-column recipe-form" onSubmit={() => action.run(review)}>
      <PageSection title="Where" about="You run it yourself, so the switch does not have to be on.">
        <ServerPicker
          servers={servers}
          chosen={serverIds}
          onChange={(next) => updateRun(name, { serverIds: next })}
        />
        {serverIds.length > 1 && (
          <OneAtATime
            order={namesOf(serverIds, servers)}
            checked={oneAtATime}
            onChange={(on) => updateRun(name, { oneAtATime: on })}
          />
        )}
      </PageSection>
      {parameters.length > 0 && (
        <PageSection title="Values">
          {parameters.map((one) => (
            <Field
              key={one.name}
              label={one.name}
              hint={one.description && <SafeText text={one.description} />}
              error={tried && one.missing ? 'Enter a value.' : undefined}
              mono
              rows={1}
              // A value may have several lines, but a line end from a habitual Enter would be part of it.
              onKeyDown={(event) => {
                event.continuePropagation();
                if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
                event.preventDefault();
                action.run(review);
              }}
              value={one.value}
              onChange={(value) => updateRun(name, { typed: new Map(typed).set(one.name, value) })}
            >
              {content.steps.some((step) => step.local_path === `{{${one.name}}}`) && (
                <ChooseFolder
                  onChosen={(folder) => updateRun(name, { typed: new Map(typed).set(one.name, folder) })}
                />
              )}
            </Field>
          ))}
        </PageSection>
      )}
      <div className="stack">
        <ReportNotice report={action.report} />
        <div className="row wrap">
          <Button ref={takeLostFocus} variant="primary" type="submit" isPending={action.pending}>
            Review the steps
          </Button>
          <span className="hint">Nothing runs yet.</span>
        </div>
      </div>
    </Form>
  );
}

export function RunPage({ state, name }: { state: AppState; name: string }) {
  const { data: detail, error } = useRecipe(name);
  const [preview, setPreview] = useState<{ request: Request; card: Card } | null>(null);
  const action = useAction(`run ${name}`);
  const runs = useRun(name).results;
  const calls = state.running.filter(
    (call) => call.tool === 'recipe_run' && isOwnerCall(call) && call.summary === name,
  );
  const busy = action.pending || calls.length > 0;
  const serverNames = namesOf(preview?.request.serverIds ?? [], state.servers);

  function answer(request: Request, yes: boolean): void {
    setPreview(null);
    if (!yes) return;
    updateRun(name, { results: null });
    // The very request of the preview, so that what was shown is what runs.
    action.run(async () => updateRun(name, { results: await ask('runRecipe', request) }));
  }

  return (
    <ItemPage back={{ page: 'recipes', name }}>
      <ItemHeading title={`Run ${name}`}>
        {detail?.content.description && <Prose text={detail.content.description} />}
        {detail && <RecipeWarnings doubts={detail.doubts} />}
        {error !== null && <Failure message={error} />}
        <ReportNotice report={action.report} onDismiss={action.dismiss} />
      </ItemHeading>
      {busy && <RunningRuns calls={calls} running={state.running} />}
      {!preview && runs && <RunResults runs={runs} criteria={detail?.content.success_criteria} />}
      {!preview && !busy && detail && <Setup state={state} detail={detail} onPreview={setPreview} />}
      {preview && (
        <PreviewCard
          card={preview.card}
          serverNames={serverNames}
          verb={`Run on ${counted(serverNames.length, 'server')}`}
          onAnswer={(yes) => answer(preview.request, yes)}
        />
      )}
    </ItemPage>
  );
}
