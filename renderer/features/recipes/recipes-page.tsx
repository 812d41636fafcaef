import type { AppState } from '../../../main/contract/views.ts';
import { EditorPage } from './editor-page.tsx';
import { RecipeList } from './recipe-list.tsx';
import { RecipePage } from './recipe-page.tsx';
import { RunPage } from './run-page.tsx';

interface Props {
  state: AppState;
  name?: string;
  doing?: 'run' | 'edit' | 'copy';
}

export function RecipesPage({ state, name, doing }: Props) {
  if (doing === 'edit' || doing === 'copy') return <EditorPage key={doing} origin={{ name, doing }} />;
  if (name === undefined) return <RecipeList />;
  return doing === 'run' ? <RunPage state={state} name={name} /> : <RecipePage name={name} />;
}
