/** The checks and reloads of a call, which a roll-back runs again once the files are back. */
import type { ServiceStep, ServiceSteps } from '../../../contract/undo.ts';
import type { FoundSteps } from '../../platform/policy/index.ts';
import { refersToSecret } from './named-secrets.ts';

export type StepContext = Pick<ServiceStep, 'cwd' | 'env' | 'sudo' | 'user'>;

const MAX_STEPS = 50;

function placed({ steps }: FoundSteps, { cwd, env, sudo, user }: StepContext): ServiceStep[] {
  return steps
    .slice(0, MAX_STEPS)
    .map(({ anywhere, ...step }) => ({ ...step, cwd: anywhere ? undefined : cwd, env, sudo, user }));
}

const isWhole = ({ steps, alone }: FoundSteps) => alone && steps.length <= MAX_STEPS;
const reloads = ({ steps }: FoundSteps) => steps.some(({ kind }) => kind === 'reload');

/** `undo` is what was found in its undo command. */
export function ofCommand(own: FoundSteps, undo: FoundSteps, given: StepContext): ServiceSteps | undefined {
  const undoReloads = isWhole(undo) && reloads(undo);
  if (own.steps.length === 0 && !undoReloads) return undefined;
  return {
    steps: placed(own, given),
    alone: isWhole(own),
    ...(undoReloads && { undo: placed(undo, given) }),
  };
}

/** A file's check runs again whatever it is, since it may be a script that reloads the service. */
export function ofCheck(check: string, found: FoundSteps, given: StepContext): ServiceSteps {
  const services = [...new Set(found.steps.flatMap((step) => step.services))];
  const kind = reloads(found) ? 'reload' : 'check';
  const parts = isWhole(found) ? placed(found, given) : undefined;
  return { steps: parts ?? [{ kind, services, command: check, ...given }], alone: false };
}

/** As the history may keep them. A secret variable goes, unless the step names it: then the step cannot run again. */
export function maskServiceSteps(
  { steps, alone, undo }: ServiceSteps,
  mask: (text: string) => string,
): ServiceSteps {
  const masked = ({ command, env, services, ...step }: ServiceStep) => {
    const variables = Object.entries(env ?? {}).flatMap(([name, value]): [string, string][] => {
      const kept = mask(`${name}=${value}`).slice(name.length + 1);
      return (kept === value && !refersToSecret(value)) || command.includes(name) ? [[name, kept]] : [];
    });
    const kept = variables.length > 0 ? Object.fromEntries(variables) : undefined;
    return { ...step, command: mask(command), services: services.map(mask), env: kept };
  };
  return { steps: steps.map(masked), alone, undo: undo?.map(masked) };
}
