/** How terminals look. It is the same on every server, and is kept from one launch to the next. */
import { useSyncExternalStore } from 'react';
import { z } from 'zod';
import { create } from 'zustand';
import { themes, type Theme } from './themes.ts';

export const FONT_SIZES = [10, 11, 12, 13, 14, 16, 18, 20, 24];

export const themeName = z.enum(['system', 'light', 'dark', 'paper', 'midnight']);

const appearanceSchema = z.object({
  theme: themeName.catch('system'),
  fontSize: z.literal(FONT_SIZES).catch(13),
  screenReader: z.boolean().catch(false),
});
export type Appearance = z.infer<typeof appearanceSchema>;

export const useAppearance = create<Appearance>(() => appearanceSchema.parse({}));

export async function loadAppearance(): Promise<void> {
  useAppearance.setState(appearanceSchema.parse(await window.gatehouse.loadPreferences()));
}

export function changeAppearance(part: Partial<Appearance>): Promise<void> {
  useAppearance.setState(part);
  return window.gatehouse.savePreferences(useAppearance.getState());
}

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

function watchSystem(listener: () => void): () => void {
  systemIsDark.addEventListener('change', listener);
  return () => systemIsDark.removeEventListener('change', listener);
}

export function useTheme(): Theme {
  const { theme } = useAppearance();
  const system = useSyncExternalStore(watchSystem, () => (systemIsDark.matches ? 'dark' : 'light'));
  return themes[theme === 'system' ? system : theme];
}
