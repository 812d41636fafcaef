import { useState } from 'react';
import type { RecipeDetail, RecipeRun } from '../../../main/contract/recipes.ts';
import { isThisComputer } from '../../../main/contract/settings.ts';
import type { AppState, Card } from '../../../main/contract/views.ts';
import type { OwnerParams } from '../../../main/contract/window.ts';
import { cells, useCell } from '../../state/cell.ts';
import { ask } from '../../state/engine.ts';
import { useAction, useLastingAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { takeLostFocus } from '../../ui/focus.ts';
import { Form } from '../../ui/form.tsx';
import { count } from '../../ui/format.ts';
import { ItemHeading, ItemPage } from '../../ui/item-page.tsx';
import { Part } from '../../ui/layout.tsx';
import { Failure, Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { isOwners } from '../activity/call-words.ts';
import { PreviewCard } from '../waiting/preview-card.tsx';
import { Doubts } from './doubts.tsx';
import { Prose } from './recipe-contents.tsx';
import { RunResults, RunsUnderWay } from './run-results.tsx';
import { ServerPicker } from './server-picker.tsx';
import { useRecipe } from './use-recipe.ts';

type Request = OwnerParams<'runRecipe'>;

// By recipe, and in memory only, as a value may be a secret.
const choices = cells<{ serverIds: string[] | null; typed: ReadonlyMap<string, string> }>({
  serverIds: null,
  typed: new Map(),
});
const results = cells<RecipeRun[] | null>(null);

interface SetupProps {
  state: AppState;
  detail: RecipeDetail;
  onPreview: (preview: { request: Request; card: Card }) => void;
}

function Setup({ state: { servers }, detail: { recipe, content }, onPreview }: SetupProps) {
  const { name, version } = recipe;
  const choice = choices(name);
  const { serverIds: ticked, typed } = useCell(choice);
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
      values: Object.fromEntries(parameters.map((one) => [one.name, one.value])),
    };
    onPreview({ request, card: await ask('previewRecipeRun', request) });
  }

  return (
    <Form className="page-column recipe-form" onSubmit={() => action.run(review)}>
      <Part title="Where" about="You run it yourself, so the switch does not have to be on.">
        <ServerPicker
          servers={servers}
          chosen={serverIds}
          onChange={(next) => choice.set({ serverIds: next, typed })}
        />
      </Part>
      {parameters.length > 0 && (
        <Part title="Values">
          {parameters.map((one) => (
            <Field
              key={one.name}
              label={one.name}
              hint={one.description && <Revealed text={one.description} />}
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
              onChange={(value) =>
                choice.set({ serverIds: ticked, typed: new Map(typed).set(one.name, value) })
              }
            />
          ))}
        </Part>
      )}
      <div className="stack">
        <Outcome report={action.report} />
        <div className="row wrap">
          <Button ref={takeLostFocus} look="primary" type="submit" isPending={action.pending}>
            Review the steps
          </Button>
          <span className="hint">Nothing runs yet.</span>
        </div>
      </div>
    </Form>
  );
}

export function RunPage({ state, name }: { state: AppState; name: string }) {
  const { value: detail, error } = useRecipe(name);
  const [preview, setPreview] = useState<{ request: Request; card: Card } | null>(null);
  const action = useLastingAction(`run ${name}`);
  const result = results(name);
  const runs = useCell(result);
  const calls = state.running.filter(
    (call) => call.tool === 'recipe_run' && isOwners(call) && call.summary === name,
  );
  const busy = action.pending || calls.length > 0;
  const serverNames = state.servers
    .filter(({ id }) => preview?.request.serverIds.includes(id))
    .map((server) => server.name);

  function answer(request: Request, yes: boolean): void {
    setPreview(null);
    if (!yes) return;
    result.set(null);
    // The very request of the preview, so that what was shown is what runs.
    action.run(async () => result.set(await ask('runRecipe', request)));
  }

  return (
    <ItemPage back={{ page: 'recipes', name }}>
      <ItemHeading title={`Run ${name}`}>
        {detail?.content.description && <Prose text={detail.content.description} />}
        {detail && <Doubts doubts={detail.doubts} />}
        {error !== null && <Failure message={error} />}
        <Outcome report={action.report} onDismiss={action.dismiss} />
      </ItemHeading>
      {busy && <RunsUnderWay calls={calls} running={state.running} />}
      {!preview && runs && <RunResults runs={runs} criteria={detail?.content.success_criteria} />}
      {!preview && !busy && detail && <Setup state={state} detail={detail} onPreview={setPreview} />}
      {preview && (
        <PreviewCard
          card={preview.card}
          serverNames={serverNames}
          verb={`Run on ${count(serverNames.length, 'server')}`}
          onAnswer={(yes) => answer(preview.request, yes)}
        />
      )}
    </ItemPage>
  );
}
