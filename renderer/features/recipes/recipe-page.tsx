import { Copy, FileOutput, Pencil, Play, Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { RecipeDetail } from '../../../main/contract/recipes.ts';
import { counted } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import { navigate } from '../../state/navigation.ts';
import { useAction, type Action } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Confirm } from '../../ui/confirm.tsx';
import { formatMoment } from '../../ui/format.ts';
import { ItemHeading, ItemPage } from '../../ui/item-page.tsx';
import { Badge } from '../../ui/layout.tsx';
import { Link } from '../../ui/link.tsx';
import { MenuButton } from '../../ui/menu.tsx';
import { Failure, Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { RecipeWarnings } from './recipe-warnings.tsx';
import { keyOf, useDrafts } from './drafts.ts';
import { Prose, RecipeContents } from './recipe-contents.tsx';
import { exportRecipes } from './recipe-files.ts';
import { useLastSave } from './last-save.ts';
import { useRecipe } from './use-recipe.ts';

interface VersionsProps {
  latest: RecipeDetail;
  /** Null is the latest. */
  version: number | null;
  onPick: (version: number | null) => void;
}

function VersionAndUses({ latest: { recipe, versions }, version, onPick }: VersionsProps) {
  const options = versions.map(({ version: each, at, by }): [number | null, string] => [
    each === recipe.version ? null : each,
    `Version ${each} · ${by} · ${formatMoment(at)}`,
  ]);
  return (
    <div className="row wrap hint">
      {recipe.updatedAt === null && <Badge>Built in</Badge>}
      {options.length > 1 ? (
        <MenuButton label="Versions" options={options} value={version} onPick={onPick} />
      ) : (
        options[0] && (
          <span>
            <SafeText text={`${options[0][1]} ·`} />
          </span>
        )
      )}
      <span>{recipe.uses === 0 ? 'Not run yet' : counted(recipe.uses, 'run')}</span>
    </div>
  );
}

function SavedNotice({ detail: { recipe, doubts } }: { detail: RecipeDetail }) {
  const { name, version } = recipe;
  const { saved } = useLastSave();
  if (saved?.name !== name || saved.version !== version) return null;
  const notes = saved.notes.filter((note) => !doubts.includes(note));
  const message = [`Saved. This is version ${version}.`, ...notes].join(' ');
  return (
    <ReportNotice report={{ ok: true, message }} onDismiss={() => useLastSave.setState({ saved: null })} />
  );
}

function DeleteRecipe({ name }: { name: string }) {
  const [asking, setAsking] = useState(false);
  const action = useAction();
  async function remove(): Promise<void> {
    await ask('deleteRecipe', { name });
    navigate({ page: 'recipes' });
  }
  return (
    <div className="stack">
      {asking ? (
        <Confirm
          verb="Delete"
          onAnswer={(yes) => {
            setAsking(false);
            if (yes) action.run(remove);
          }}
        >
          <strong>Delete this recipe?</strong> Its earlier versions go with it, and it cannot be brought back.
        </Confirm>
      ) : (
        <Button variant="quiet" icon={Trash2} isPending={action.pending} onPress={() => setAsking(true)}>
          Delete recipe
        </Button>
      )}
      <ReportNotice report={action.report} />
    </div>
  );
}

function Actions({ name, own, action }: { name: string; own: boolean; action: Action }) {
  const go = (doing: 'run' | 'edit' | 'copy') => () => navigate({ page: 'recipes', name, doing });
  return (
    <>
      <Button
        variant="quiet"
        icon={FileOutput}
        onPress={() => action.runAndReport(() => exportRecipes(name))}
      >
        Export
      </Button>
      <Button variant={own ? 'quiet' : 'plain'} icon={Copy} onPress={go('copy')}>
        Make a copy
      </Button>
      {own && (
        <Button icon={Pencil} onPress={go('edit')}>
          Edit
        </Button>
      )}
      <Button variant="primary" icon={Play} onPress={go('run')}>
        Run…
      </Button>
    </>
  );
}

export function RecipePage({ name }: { name: string }) {
  const [version, setVersion] = useState<number | null>(null);
  const { data: latest, error } = useRecipe(name);
  const earlier = useRecipe(version === null ? undefined : name, version);
  const action = useAction();
  const hasDraft = keyOf({ name, doing: 'edit' }) in useDrafts();
  const shown = earlier.data ?? latest;
  const own = latest?.recipe.updatedAt !== null;
  const failure = error ?? earlier.error;

  async function restore({ content }: RecipeDetail, over: RecipeDetail) {
    const saved = await ask('saveRecipe', { editing: { name, version: over.recipe.version }, name, content });
    useLastSave.setState({ saved });
    setVersion(null);
  }

  const old = earlier.data;
  return (
    <ItemPage
      back={{ page: 'recipes' }}
      // They act on the latest version, so they are not offered beside another.
      actions={latest && !old && <Actions name={name} own={own} action={action} />}
    >
      {failure !== null && <Failure message={failure} />}
      {latest && shown && (
        <>
          <ItemHeading title={latest.recipe.name}>
            {shown.content.description && <Prose text={shown.content.description} />}
            <VersionAndUses latest={latest} version={version} onPick={setVersion} />
            <ReportNotice report={action.report} onDismiss={action.dismiss} />
            {!old && <SavedNotice detail={latest} />}
            <RecipeWarnings doubts={shown.doubts} />
            {hasDraft && (
              <Notice tone="info">
                You have <Link to={{ page: 'recipes', name, doing: 'edit' }}>changes that are not saved</Link>
                .
              </Notice>
            )}
            {old && (
              <Notice
                tone="warning"
                action={
                  <Button isPending={action.pending} onPress={() => action.run(() => restore(old, latest))}>
                    Restore this version
                  </Button>
                }
              >
                This is an earlier version. Restoring stores it again as the newest.
              </Notice>
            )}
          </ItemHeading>
          <RecipeContents content={shown.content} />
          {own && !old && <DeleteRecipe name={name} />}
        </>
      )}
    </ItemPage>
  );
}
