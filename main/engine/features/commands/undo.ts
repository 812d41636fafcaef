/** Undoing a command runs the command that was given for that. */
import { z } from 'zod';
import { hazard } from '../../../contract/hazards.ts';
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import { notInEffect, type UndoKind } from '../../core/undo/undo-kind.ts';
import { holdsPlaceholder } from '../../platform/output/index.ts';
import { mayBeInEffect, type Change } from '../../platform/store/changes.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import { commandOperation } from './operation.ts';
import { commandSections, predictCommand, type CommandRequest } from './prediction.ts';

const commandUndo = z.object({
  command: z.string(),
  /** The command that was reversed, for undoing the undo. */
  redo: z.string().optional(),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
});
type CommandUndo = z.infer<typeof commandUndo>;

declare module '../../core/undo/undo-kind.ts' {
  interface UndoRecords {
    command: CommandUndo;
  }
}

const hasLostSecret = ({ command, env }: CommandUndo) => holdsPlaceholder(JSON.stringify([command, env]));

function requestOf(
  { command, cwd, env, redo }: CommandUndo,
  { id, title, sudo, user }: Change,
): CommandRequest {
  const undo = redo === undefined || holdsPlaceholder(redo) ? undefined : redo;
  return { command, cwd, env, sudo, user, undo, undoes: { id, title } };
}

export const commandUndoKind = (secrets: Secrets): UndoKind<CommandUndo> => ({
  schema: commandUndo,
  plain: true,
  invert(record, change, { judge }) {
    if (!mayBeInEffect(change)) throw notInEffect(change);
    if (hasLostSecret(record)) {
      const fact = `The undo command of ${change.id} held a secret, so it was kept only until Gatehouse restarted.`;
      throw new Refusal('not_found', withAdvice(fact, 'Run it with remote_exec.'));
    }
    return commandOperation(judge, secrets, requestOf(record, change));
  },
  preview(record, change, judge) {
    const request = requestOf(record, change);
    const { command: _, hazards, ...prediction } = predictCommand(judge, secrets, request);
    const doubt = hazard(
      'unknown_state',
      change.id,
      `It is not known whether "${change.title}" is in effect. Its undo command may run for a second time, or remove what it never made.`,
    );
    return {
      ...prediction,
      hazards: change.state === 'unknown' ? [doubt, ...hazards] : hazards,
      sections: commandSections({ ...request, undo: undefined }),
    };
  },
  text: {
    hasLostSecret,
    shown: ({ command }) => command,
    mask(record, mask) {
      const { command, redo, env } = record;
      const maskVariable = ([name, value]: [string, string]) =>
        [name, mask(`${name}=${value}`).slice(name.length + 1)] as const;
      return {
        ...record,
        command: mask(command),
        redo: redo && mask(redo),
        env: env && Object.fromEntries(Object.entries(env).map(maskVariable)),
      };
    },
  },
});
