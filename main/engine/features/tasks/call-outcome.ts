/** What one call did, as far as that is known. */
import { effectLines, isChange } from '../../../contract/effects.ts';
import { endedWell } from '../../core/jobs/job.ts';
import type { StoredCall } from '../../platform/store/calls.ts';

/** Whether its effects outlast it. An open terminal changes nothing by itself. */
export const leavesTrace = ({ record }: StoredCall) =>
  record.effects?.some((one) => isChange(one) && one.kind !== 'open_terminal') ?? false;

/** It only tests a configuration, although it is no recognised inspection. */
export const onlyChecks = ({ record: { serviceSteps } }: StoredCall) =>
  serviceSteps?.alone === true && serviceSteps.steps.every(({ kind }) => kind === 'check');

/** What was predicted says nothing of a command that failed. */
const hasTrueEffects = (call: StoredCall) =>
  endedWell(call) || call.record.observed !== undefined || call.record.operation?.undo === 'full';

/** False for a command that may have changed anything, or nothing. */
export function isKnownToHaveChanged(call: StoredCall): boolean {
  const { effects, serviceSteps } = call.record;
  if (effects?.some(({ kind }) => kind === 'typing')) return true;
  if (serviceSteps?.alone && endedWell(call)) return !onlyChecks(call);
  const isDefinite = effects?.some(
    (one) => isChange(one) && !['unknown', 'no_difference'].includes(one.kind),
  );
  return hasTrueEffects(call) && isDefinite === true;
}

/** Each line follows "It". The hints from a command's text say only what it was meant to do. */
export function didInWords(call: StoredCall): string[] {
  const effects = call.record.effects ?? [];
  if (endedWell(call) || effects.some(({ kind }) => kind === 'typing')) return effectLines(effects);
  return hasTrueEffects(call) ? effectLines(effects.filter(({ kind }) => kind !== 'unknown')) : [];
}

export function endInWords({ record }: StoredCall): string[] {
  if (record.status === 'cancelled') return ['was stopped before its end'];
  if (record.status === 'timed_out') return ['ran out of time'];
  if (record.signal) return [`was ended by ${record.signal}`];
  return record.exitCode ? [`failed with exit code ${record.exitCode}`] : [];
}

/** Sentences on what an undo of the call does not bring back. */
export const staysOf = (call: StoredCall | undefined) => call?.record.observed?.stays ?? [];
