/** The forms in which the owner has typed something and not saved it. */
import { create } from 'zustand';
import type { Route } from './navigation.ts';

export interface UnsavedForm {
  /** A sentence without its full stop. */
  message: string;
  /** The page that holds the form. */
  route: Route;
}

/** By a key that the form chooses. Null means that it is saved or discarded. */
export const useUnsavedForms = create<Record<string, UnsavedForm | null>>(() => ({}));
