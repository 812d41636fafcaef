import { FileInput, FileOutput, Plus, SearchX } from 'lucide-react';
import { useCallback } from 'react';
import type { RecipeOrder, RecipeView } from '../../../main/contract/recipes.ts';
import { cell, useCell } from '../../state/cell.ts';
import { ask } from '../../state/engine.ts';
import { place } from '../../state/place.ts';
import { useAction } from '../../state/use-action.ts';
import { useAnswer } from '../../state/use-answer.ts';
import { useSettled } from '../../state/use-settled.ts';
import { Button } from '../../ui/button.tsx';
import { count } from '../../ui/format.ts';
import { Badge, Empty, Loading } from '../../ui/layout.tsx';
import { Link } from '../../ui/link.tsx';
import { MenuButton } from '../../ui/menu.tsx';
import { Failure, Notice, Outcome } from '../../ui/notice.tsx';
import { PickList } from '../../ui/pick-list.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import { drafts } from './drafts.ts';
import { exportRecipes, importRecipes } from './recipe-files.ts';

// The list is as the owner left it when they come back from a recipe.
const search = cell('');
const order = cell<RecipeOrder>('name');
const selection = cell<string | null>(null);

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
          <Revealed text={name} />
        </strong>
        <small>
          <Revealed text={description || 'No description'} />
        </small>
      </span>
      {updatedAt === null && <Badge>Built in</Badge>}
      <small className="figures recipe-figures">
        {count(stepCount, 'step')}
        {uses > 0 && ` · ${count(uses, 'run')}`}
      </small>
    </>
  );
}

function Drafts() {
  const all = Object.entries(useCell(drafts));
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
  const typed = useCell(search);
  const sort = useCell(order);
  const selected = useCell(selection);
  const query = useSettled(typed.trim());
  const files = useAction();
  const { value: recipes, error } = useAnswer(
    useCallback(() => readAll(query, sort), [query, sort]),
    (news) => news.event === 'recipes',
  );
  return (
    <div className="list-page">
      <header className="server-heading">
        <h1>Recipes</h1>
        <span className="hint one-line">Work that you or an assistant can run again</span>
        <span className="row heading-actions">
          <Button look="quiet" icon={FileInput} onPress={() => files.runAndReport(importRecipes)}>
            Import
          </Button>
          <Button look="quiet" icon={FileOutput} onPress={() => files.runAndReport(() => exportRecipes())}>
            Export yours
          </Button>
        </span>
      </header>
      <div className="bar row wrap">
        <SearchBox
          label="Search recipes"
          placeholder="Search names, descriptions and steps"
          value={typed}
          onChange={search.set}
        />
        <MenuButton label="Order" options={orders} value={sort} onPick={order.set} />
        <Button look="primary" icon={Plus} onPress={() => place.set({ page: 'recipes', doing: 'edit' })}>
          New recipe
        </Button>
      </div>
      <Outcome report={files.report} onDismiss={files.dismiss} />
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
          onSelect={({ name }) => selection.set(name)}
          onOpen={({ name }) => place.set({ page: 'recipes', name })}
        >
          {(recipe) => <Row recipe={recipe} />}
        </PickList>
      )}
    </div>
  );
}
