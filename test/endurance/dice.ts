import { createHash } from 'node:crypto';

export type Dice = ReturnType<typeof diceOf>;

/** Chance that depends only on the seed and the name, so that one actor's pace does not shift another's choices. */
export function diceOf(seed: number, name: string) {
  let throws = 0;
  const next = () =>
    createHash('sha256').update(`${seed} ${name} ${throws++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    chance: (odds: number) => next() < odds,
    between: (least: number, most: number) => least + Math.floor(next() * (most - least + 1)),
    pick: <Item>(items: readonly Item[]) => items[Math.floor(next() * items.length)]!,
    shuffled: <Item>(items: readonly Item[]) =>
      items
        .map((item) => ({ item, place: next() }))
        .sort((one, other) => one.place - other.place)
        .map(({ item }) => item),
  };
}
