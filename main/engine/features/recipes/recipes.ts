import { limits } from '../../../contract/limits.ts';
import type { BridgeConfig } from '../../../contract/link.ts';
import {
  recipeContent,
  type RecipeContent,
  type RecipeDetail,
  type RecipeOrder,
  type RecipeSaved,
  type RecipeView,
} from '../../../contract/recipes.ts';
import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import { nameKey } from '../../../contract/settings.ts';
import type { Author, Recipe, RecipeStore } from '../../platform/store/recipes.ts';
import { containsWords } from '../../platform/store/word-search.ts';
import { lintRecipe } from './lint.ts';
import { validateRecipe } from './validate.ts';
import { SHIPPED } from './shipped.ts';

const byName = (one: Recipe, other: Recipe) => one.name.localeCompare(other.name, 'en', { numeric: true });
const ORDERS: Record<RecipeOrder, typeof byName> = {
  name: byName,
  uses: (one, other) => other.uses - one.uses || byName(one, other),
  date: (one, other) => (other.at ?? 0) - (one.at ?? 0) || byName(one, other),
};

const allTextIn = (value: unknown): string =>
  typeof value === 'object' && value !== null
    ? Object.values(value).map(allTextIn).join(' ')
    : typeof value === 'string'
      ? value
      : '';

/** `wanted`, or with a number after it if it is taken. */
export function uniqueName(wanted: string, taken: ReadonlySet<string>): string {
  const name = wanted.replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ').trim() || 'Recipe';
  for (let count = 1; ; count++) {
    const suffix = count === 1 ? '' : ` ${count}`;
    const candidate =
      name
        .slice(0, 64 - suffix.length)
        .toWellFormed()
        .trim() + suffix;
    if (!taken.has(nameKey(candidate))) return candidate;
  }
}

export function recipeView({ name, version, uses, at, content }: Recipe): RecipeView {
  return {
    name,
    version,
    uses,
    updatedAt: at,
    description: content.description,
    stepCount: content.steps.length,
  };
}

/** The owner's recipes and the shipped ones, as one collection. */
export class Recipes {
  readonly #store: RecipeStore;
  readonly #mask: (text: string) => string;
  readonly #changed: () => void;
  #prompts: BridgeConfig['prompts'] | undefined;

  constructor(store: RecipeStore, mask: (text: string) => string, changed: () => void) {
    this.#store = store;
    this.#mask = mask;
    this.#changed = changed;
  }

  get own(): Recipe[] {
    return this.#store.all().sort(byName);
  }

  #shipped(): Recipe[] {
    return SHIPPED.map(([name, content]) => ({
      name,
      content,
      version: 1,
      at: null,
      reviewed: true,
      uses: this.#store.usesOfShipped(name),
    }));
  }

  /** The owner's comes first, so that a recipe which ships later cannot hide one of theirs. */
  find(name: string, version?: number): Recipe | undefined {
    return (
      this.#store.find(name, version) ??
      this.#shipped().find((one) => one.name === nameKey(name) && one.version === (version ?? 1))
    );
  }

  get(name: string, version?: number): Recipe {
    const recipe = this.find(name, version);
    if (recipe) return recipe;
    const latest = this.find(name);
    throw new Refusal(
      'not_found',
      latest
        ? `The versions of "${latest.name}" go from 1 to ${latest.version}.`
        : `There is no recipe named "${name.slice(0, 100)}".`,
    );
  }

  /** Throws unless the version that the window shows is still the latest. */
  asShown({ name, version }: { name: string; version: number }): Recipe {
    const recipe = this.get(name);
    if (recipe.version === version) return recipe;
    throw new Error(
      `"${recipe.name}" has been changed since you opened it, and is at version ${recipe.version} now.`,
    );
  }

  detail(name: string, version?: number): RecipeDetail {
    const recipe = this.get(name, version);
    const before = this.#store.find(name, recipe.version - 1);
    return {
      recipe: recipeView(recipe),
      content: recipe.content,
      versions: this.#store.versions(name),
      doubts: lintRecipe(recipe.content, before?.content),
    };
  }

  list(query = '', order: RecipeOrder = 'name'): Recipe[] {
    const own = this.#store.all();
    const shipped = this.#shipped().filter(({ name }) => !own.some((other) => nameKey(other.name) === name));
    return [...own, ...shipped]
      .filter(({ name, content }) => query === '' || containsWords(allTextIn([name, content]), query))
      .sort(ORDERS[order]);
  }

  /** The owner's recipes are named only to an assistant that is let in somewhere. */
  prompts(withOwn: boolean): BridgeConfig['prompts'] {
    const promptOf = (recipe: string, { description, parameters }: RecipeContent) => ({
      recipe,
      description,
      parameters: parameters.map((one) => ({
        name: one.name,
        description: one.description ?? '',
        required: one.default === undefined,
      })),
    });
    if (!withOwn) return SHIPPED.map(([name, content]) => promptOf(name, content));
    return (this.#prompts ??= this.list().map(({ name, content }) => promptOf(name, content)));
  }

  /** Stores them all or none, each under its name or, if that is taken, with a number after it. Gives the names. */
  add(imported: Pick<Recipe, 'name' | 'content'>[], author: Author): string[] {
    const own = this.#store.all();
    if (own.length + imported.length > limits.recipes)
      throw new Refusal(
        'limit_exceeded',
        `There would be more than ${limits.recipes} recipes. Delete some first.`,
      );
    const taken = new Set([...own, ...this.#shipped()].map(({ name }) => nameKey(name)));
    const named = imported.map(({ name, content }) => {
      try {
        validateRecipe(name, content, this.#mask);
      } catch (error) {
        throw new Error(`In "${this.#mask(name)}": ${ownerMessageOf(error)}`, { cause: error });
      }
      const free = uniqueName(name, taken);
      taken.add(nameKey(free));
      return { name: free, content };
    });
    this.#store.add(named, author);
    this.#notifyChanged();
    return named.map(({ name }) => name);
  }

  /** Stores `content` under `name`, as the next version of `old` if there is one. */
  save(old: Recipe | undefined, name: string, given: RecipeContent, author: Author): RecipeSaved {
    if (old) this.requireOwn(old);
    const content = recipeContent.parse(given);
    validateRecipe(name, content, this.#mask);
    const existing = this.find(name);
    if (existing && nameKey(name) !== nameKey(old?.name ?? ''))
      throw new Refusal('conflict', `There is a recipe named "${existing.name}" already.`);
    const others = this.list().filter((other) => other.name !== old?.name);
    if (!old && others.length - SHIPPED.length >= limits.recipes)
      throw new Refusal('limit_exceeded', `There are ${limits.recipes} recipes already. Delete some first.`);
    this.#store.put(old, name, content, author);
    this.#notifyChanged();
    const { version } = this.get(name);
    const steps = JSON.stringify(content.steps);
    const duplicate = others.find((other) => JSON.stringify(other.content.steps) === steps);
    const notes = [
      ...(version === old?.version ? ['Its content is as it was, so there is no new version.'] : []),
      ...(duplicate ? [`"${duplicate.name}" has the same steps.`] : []),
      ...lintRecipe(content, old?.content),
    ];
    return { name, version, notes };
  }

  requireOwn({ name, at }: Recipe): void {
    if (at !== null) return;
    throw new Refusal(
      'conflict',
      `"${name}" comes with Gatehouse and cannot be changed. Save a copy under another name.`,
    );
  }

  remove(recipe: Recipe): void {
    this.requireOwn(recipe);
    this.#store.remove(recipe.name);
    this.#notifyChanged();
  }

  countUse(recipe: Recipe): void {
    this.#store.countUse(recipe);
    this.#changed();
  }

  markReviewed(recipe: Recipe): void {
    this.#store.markReviewed(recipe);
  }

  #notifyChanged(): void {
    this.#prompts = undefined;
    this.#changed();
  }
}
