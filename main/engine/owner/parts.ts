import type { Desktop } from '../../contract/desktop.ts';
import type { ApprovalView } from '../../contract/views.ts';
import type { OwnerAnswer, OwnerEvent, OwnerMethod, OwnerParams } from '../../contract/window.ts';
import type { AssistantSetUp } from '../clients/set-up.ts';
import type { Approvals } from '../gate/approvals.ts';
import type { Gate } from '../gate/gate.ts';
import type { Grants } from '../gate/grants.ts';
import type { Proposals } from '../gate/proposals.ts';
import type { Rules } from '../gate/rules.ts';
import type { Hosts } from '../hosts/hosts.ts';
import type { Prompts } from '../hosts/prompts.ts';
import type { Account } from '../hosts/ssh/credential.ts';
import type { ServerHistory } from '../store/server-history.ts';
import type { Services } from '../tools/tool.ts';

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
