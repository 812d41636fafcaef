import type { Handlers, Parts } from '../../core/window/handlers.ts';

export const assistantRequests = ({ setUp }: Parts) =>
  ({
    listAssistants: () => setUp.list(),
    previewSetUp: ({ assistant, action }) => setUp.preview(assistant, action),
    applySetUp: ({ assistant, action, id }) => setUp.apply(assistant, action, id),
    undoSetUp: ({ assistant }) => setUp.undo(assistant),
  }) satisfies Partial<Handlers>;
