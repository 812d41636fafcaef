import { z } from 'zod';
import { parseAddress } from '../../../contract/address.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { ProposalView } from '../../../contract/servers.ts';
import { description, isThisComputer, serverForm, tags, type Server } from '../../../contract/settings.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Query } from '../../core/pipeline/tool.ts';
import type { ServerDeps } from './deps.ts';

const { name, address, port, user } = serverForm.shape;
const proposable = z.object({ address, port, user, description, tags }).exactPartial();

function fieldsOf(args: Arguments<'server_propose'>): ProposalView['fields'] {
  const typed = args.address === undefined ? {} : parseAddress(args.address);
  const given = Object.entries<unknown>({
    ...args,
    ...typed,
    ...(args.port && { port: args.port }),
    ...(args.user && { user: args.user }),
  });
  const parsed = proposable.safeParse(Object.fromEntries(given.filter(([, value]) => value !== undefined)));
  if (!parsed.success) throw new Refusal('invalid_arguments', parsed.error.issues[0]?.message ?? '');
  return parsed.data;
}

function requireSense(
  args: Arguments<'server_propose'>,
  server: Server | undefined,
  fields: ProposalView['fields'],
): void {
  if (args.action !== 'add' && !server)
    throw new Refusal('not_found', `There is no server named "${args.name}".`);
  if (args.action === 'add' && server)
    throw new Refusal('conflict', `There is a server named "${server.name}" already.`);
  const fills = args.action === 'add' || args.action === 'update';
  const fault = [
    server && isThisComputer(server) && args.action !== 'make_default' && 'This computer is built in.',
    args.action === 'update' && Object.keys(fields).length === 0 && 'Give at least one field to change.',
    !fills && Object.keys(fields).length > 0 && `${args.action} takes only a name.`,
  ].find((one) => typeof one === 'string');
  if (fault) throw new Refusal('invalid_arguments', fault);
}

/** It does nothing by itself: the owner acts in the window, and then answers it. */
export function serverPropose({ servers, proposals }: ServerDeps, args: Arguments<'server_propose'>): Query {
  const fields = fieldsOf(args);
  const fault = name.safeParse(args.name).error?.issues[0];
  if (fault) throw new Refusal('invalid_arguments', fault.message);
  return {
    kind: 'query',
    summary: `${args.action} ${args.name}`,
    answer(context) {
      const server = servers.named(args.name);
      requireSense(args, server, fields);
      const proposal = {
        action: args.action,
        name: server?.name ?? args.name.trim(),
        serverId: server?.id ?? null,
        fields,
      };
      return proposals.propose(
        context,
        proposal,
        () => 'The owner has accepted it, perhaps with changes. No switch was turned on: see remote_status.',
      );
    },
  };
}
