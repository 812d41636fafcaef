import type { Desktop } from '../../../contract/desktop.ts';
import type { ApprovalView } from '../../../contract/views.ts';
import type { OwnerAnswer, OwnerEvent, OwnerMethod, OwnerParams } from '../../../contract/window.ts';
import type { AssistantSetUp } from '../../features/assistants/clients/set-up.ts';
import type { Approvals } from '../pipeline/approvals.ts';
import type { Gate } from '../pipeline/pipeline.ts';
import type { Grants } from '../access/grants.ts';
import type { Proposals } from '../pipeline/proposals.ts';
import type { Rules } from '../access/rules.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import type { Prompts } from '../../platform/hosts/prompts.ts';
import type { Account } from '../../platform/hosts/ssh/credential.ts';
import type { ServerHistory } from '../../platform/store/server-history.ts';
import type { Services } from '../pipeline/tool.ts';

/** The parts of the engine that the owner's requests act on. */
export interface Parts extends Services {
  desktop: Desktop;
  serverHistory: ServerHistory;
  hosts: Hosts;
  prompts: Prompts;
  grants: Grants;
  approvals: Approvals<ApprovalView>;
  proposals: Proposals;
  account: Account;
  rules: Rules;
  gate: Gate;
  setUp: AssistantSetUp;
  /** What the owner must know of the stored data, found at the start. */
  storeProblems: string[];
  windowIsOpen(): boolean;
  emit(event: OwnerEvent): void;
}

/** A request that has no answer returns nothing. */
export type Handlers = {
  [Method in OwnerMethod]: (
    params: OwnerParams<Method>,
  ) => [OwnerAnswer<Method>] extends [null] ? unknown : OwnerAnswer<Method> | Promise<OwnerAnswer<Method>>;
};
