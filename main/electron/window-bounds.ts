export interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const MIN_SIZE = { width: 900, height: 600 };
const DEFAULT_SIZE = { width: 1240, height: 820 };

const overlap = (one: Area, other: Area) =>
  Math.max(0, Math.min(one.x + one.width, other.x + other.width) - Math.max(one.x, other.x)) *
  Math.max(0, Math.min(one.y + one.height, other.y + other.height) - Math.max(one.y, other.y));

/** When the two limits conflict, the lower wins: the title bar stays within reach. */
const clamp = (value: number, min: number, max: number) => Math.max(min, Math.min(value, max));

/** Puts the window wholly on the screen that held most of it, or in the middle of the main one. */
export function fitOnScreen(saved: Area | null, main: Area, screens: Area[]): Area {
  const [bestScreen] = saved
    ? screens.filter((each) => overlap(saved, each) > 0).sort((a, b) => overlap(saved, b) - overlap(saved, a))
    : [];
  const area = bestScreen ?? main;
  const width = clamp((saved ?? DEFAULT_SIZE).width, MIN_SIZE.width, area.width);
  const height = clamp((saved ?? DEFAULT_SIZE).height, MIN_SIZE.height, area.height);
  const middle = { x: area.x + (area.width - width) / 2, y: area.y + (area.height - height) / 2 };
  const { x, y } = saved && bestScreen ? saved : middle;
  return {
    x: clamp(Math.round(x), area.x, area.x + area.width - width),
    y: clamp(Math.round(y), area.y, area.y + area.height - height),
    width,
    height,
  };
}
