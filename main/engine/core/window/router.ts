import type { z } from 'zod';
import { ownerMessageOf } from '../../../contract/refusal.ts';
import { ownerRequests, type OwnerMethod, type OwnerParams } from '../../../contract/window.ts';
import { isDamage } from '../../platform/store/damage.ts';
import { isDiskFull } from '../../platform/store/disk-full.ts';
import type { Jobs } from '../jobs/jobs.ts';
import type { Handlers } from './handlers.ts';

const schemas: { [Method in OwnerMethod]: z.ZodType<OwnerParams<Method>> } = ownerRequests;

const DISK_FULL = "This computer's disk is full, so that could not be done. Free some space, then try again.";

const isMethod = (name: string): name is OwnerMethod => Object.hasOwn(ownerRequests, name);

/** Validates and carries out the window's requests. */
export function windowRouter(
  handlers: Handlers,
  jobs: Jobs,
): (method: string, params: unknown) => Promise<unknown> {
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
      const told = isDamage(error) ? jobs.reportDamage(error) : error;
      throw new Error(isDiskFull(error) ? DISK_FULL : ownerMessageOf(told), { cause: error });
    }
  };
}
