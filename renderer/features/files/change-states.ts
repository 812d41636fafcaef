import type { ChangeView } from '../../../main/contract/views.ts';
import type { Tint } from '../../ui/layout.tsx';

export const changeStates: Record<ChangeView['state'], [Tint, string]> = {
  in_progress: ['accent', 'In progress'],
  undoing: ['accent', 'Undo in progress'],
  applied: ['good', 'Applied'],
  changed_nothing: ['neutral', 'Changed nothing'],
  partly_undone: ['warning', 'Undone in part'],
  undone: ['neutral', 'Undone'],
  put_back: ['warning', 'Put back'],
  unknown: ['bad', 'Outcome unknown'],
};
