import type { z } from 'zod';
import { ownerMessageOf } from '../../../contract/refusal.ts';
import type { AppState } from '../../../contract/views.ts';
import { ownerRequests, type OwnerMethod, type OwnerParams } from '../../../contract/window.ts';
import { isDamage } from '../../platform/store/damage.ts';
import { isDiskFull } from '../../platform/store/disk-full.ts';
import { activityRequests } from '../../features/jobs/requests.ts';
import { assistantRequests } from '../../features/assistants/requests.ts';
import { fileRequests } from '../../features/files/requests.ts';
import { fleetRequests } from '../../features/servers/fleet-requests.ts';
import { historyRequests } from '../../features/history/requests.ts';
import type { Handlers, Parts } from './handlers.ts';
import { recipeRequests } from '../../features/recipes/requests.ts';
import { ruleRequests } from '../../features/servers/rule-requests.ts';
import { serverRequests } from '../../features/servers/requests.ts';
import { taskRequests } from '../../features/tasks/requests.ts';
import { terminalRequests } from '../../features/terminals/requests.ts';

const schemas: { [Method in OwnerMethod]: z.ZodType<OwnerParams<Method>> } = ownerRequests;

const DISK_FULL = "This computer's disk is full, so that could not be done. Free some space, then try again.";

const isMethod = (name: string): name is OwnerMethod => Object.hasOwn(ownerRequests, name);

/** Validates and carries out the window's requests. */
export function windowRouter(
  parts: Parts,
  state: () => AppState,
): (method: string, params: unknown) => Promise<unknown> {
  const handlers: Handlers = {
    state,
    ...serverRequests(parts),
    ...fleetRequests(parts),
    ...ruleRequests(parts),
    ...activityRequests(parts),
    ...fileRequests(parts),
    ...terminalRequests(parts),
    ...taskRequests(parts),
    ...historyRequests(parts),
    ...recipeRequests(parts),
    ...assistantRequests(parts),
  };
  const handle = <Method extends OwnerMethod>(
    method: Method,
    handler: Handlers[Method],
    params: unknown,
  ): unknown => {
    const parsed = schemas[method].safeParse(params);
    if (!parsed.success) throw new Error(parsed.error.issues[0]?.message);
    return handler(parsed.data);
  };
  return async (method, params) => {
    if (!isMethod(method)) throw new Error(`There is no request "${method}".`);
    try {
      return (await handle(method, handlers[method], params)) ?? null;
    } catch (error) {
      const told = isDamage(error) ? parts.jobs.reportDamage(error) : error;
      throw new Error(isDiskFull(error) ? DISK_FULL : ownerMessageOf(told), { cause: error });
    }
  };
}
