import type { OwnerAnswer, OwnerMethod, OwnerParams } from '../../../contract/window.ts';

/** A request that has no answer returns nothing. */
export type Handlers = {
  [Method in OwnerMethod]: (
    params: OwnerParams<Method>,
  ) => [OwnerAnswer<Method>] extends [null] ? unknown : OwnerAnswer<Method> | Promise<OwnerAnswer<Method>>;
};
