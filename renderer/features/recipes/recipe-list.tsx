import { FileInput, FileOutput, Plus, SearchX } from 'lucide-react';
import { create } from 'zustand';
import type { RecipeOrder, RecipeView } from '../../../main/contract/recipes.ts';
import { counted } from '../../../main/contract/words.ts';
import { ask } from '../../state/engine.ts';
import { navigate } from '../../state/navigation.ts';
import { useEngineQuery } from '../../state/queries.ts';
import { useAction } from '../../state/use-action.ts';
import { useDebounced } from '../../state/use-debounced.ts';
import { Button } from '../../ui/button.tsx';
import { Badge, Empty, Loading } from '../../ui/layout.tsx';
import { Link } from '../../ui/link.tsx';
import { MenuButton } from '../../ui/menu.tsx';
import { Failure, Notice, ReportNotice } from '../../ui/notice.tsx';
import { PickList } from '../../ui/pick-list.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import { useDrafts } from './drafts.ts';
import { exportRecipes, importRecipes } from './recipe-files.ts';

// The list is as the owner left it when they come back from a recipe.
const useListState = create<{ search: string; sort: RecipeOrder; selected: string | null }>(() => ({
  search: '',
  sort: 'name',
  selected: null,
}));

const orders: [RecipeOrder, string][] = [
  ['name', 'By name'],
  ['uses', 'Most used'],
  ['date', 'Last changed'],
];

async function readAll(query: string, sort: RecipeOrder): Promise<RecipeView[]> {
  const all: RecipeView[] = [];
  for (;;) {
    const { total, recipes } = await ask('listRecipes', { query, sort, offset: all.length, limit: 200 });
    all.push(...recipes);
    if (all.length >= total) return all;
  }
}

function Row({ recipe: { name, description, stepCount, uses, updatedAt } }: { recipe: RecipeView }) {
  return (
    <>
      <span className="two-lines">
        <strong>
          <SafeText text={name} />
        </strong>
        <small>
          <SafeText text={description || 'No description'} />
        </small>
      </span>
      {updatedAt === null && <Badge>Built in</Badge>}
      <small className="figures recipe-figures">
        {counted(stepCount, 'step')}
        {uses > 0 && ` · ${counted(uses, 'run')}`}
      </small>
    </>
  );
}

function Drafts() {
  const all = Object.entries(useDrafts());
  if (all.length === 0) return null;
  return (
    <Notice tone="info">
      Not saved yet:
      {all.map(([key, { origin, draft }], index) => (
        <span key={key}>
          {index > 0 ? ', ' : ' '}
          <Link to={{ page: 'recipes', ...origin }}>{draft.name.trim() || 'a new recipe'}</Link>
        </span>
      ))}
    </Notice>
  );
}

export function RecipeList() {
  const { search, sort, selected } = useListState();
  const query = useDebounced(search.trim());
  const files = useAction();
  const { data: recipes, error } = useEngineQuery(
    ['recipes', query, sort],
    () => readAll(query, sort),
    (event) => event.event === 'recipes',
  );
  return (
    <div className="list-page">
      <header className="server-heading">
        <h1>Recipes</h1>
        <span className="hint one-line">Work that you or an assistant can run again</span>
        <span className="row heading-actions">
          <Button variant="quiet" icon={FileInput} onPress={() => files.runAndReport(importRecipes)}>
            Import
          </Button>
          <Button variant="quiet" icon={FileOutput} onPress={() => files.runAndReport(() => exportRecipes())}>
            Export yours
          </Button>
        </span>
      </header>
      <div className="bar row wrap">
        <SearchBox
          label="Search recipes"
          placeholder="Search names, descriptions and steps"
          value={search}
          onChange={(text) => useListState.setState({ search: text })}
        />
        <MenuButton
          label="Order"
          options={orders}
          value={sort}
          onPick={(order) => useListState.setState({ sort: order })}
        />
        <Button variant="primary" icon={Plus} onPress={() => navigate({ page: 'recipes', doing: 'edit' })}>
          New recipe
        </Button>
      </div>
      <ReportNotice report={files.report} onDismiss={files.dismiss} />
      <Drafts />
      {error !== null && <Failure message={error} />}
      {!recipes && error === null && <Loading>Loading…</Loading>}
      {recipes?.length === 0 && <Empty icon={SearchX} title="No recipe matches" />}
      {recipes && recipes.length > 0 && (
        <PickList
          label="Recipes"
          items={recipes}
          idOf={({ name }) => name}
          rowHeight={54}
          autoFocus
          selected={selected}
          onSelect={({ name }) => useListState.setState({ selected: name })}
          onOpen={({ name }) => navigate({ page: 'recipes', name })}
        >
          {(recipe) => <Row recipe={recipe} />}
        </PickList>
      )}
    </div>
  );
}
