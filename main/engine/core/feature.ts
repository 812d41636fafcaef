import type { AppState } from '../../contract/views.ts';
import type { OperationKinds } from './pipeline/operation-kind.ts';
import type { Tools } from './pipeline/tool.ts';
import type { UndoKinds } from './undo/undo-kind.ts';
import type { Handlers } from './window/handlers.ts';

/** What all the features bring to the pipeline. */
export interface Registry {
  tools: Tools;
  operations: OperationKinds;
  undoKinds: UndoKinds;
}

/** What a feature brings. features/index.ts puts the features together, and a missing entry is a type error there. */
export interface Feature {
  tools?: Partial<Tools>;
  requests?: Partial<Handlers>;
  operations?: Partial<OperationKinds>;
  undoKinds?: Partial<UndoKinds>;
  /** Its part of what the window shows. */
  state?: () => Partial<AppState>;
  /** What it offers to other features, or to the engine's start and end. */
  api?: object;
}
