import { z } from 'zod';
import { parseAddress } from '../../../contract/address.ts';
import type { ProposalView } from '../../../contract/fleet.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { description, isThisComputer, serverForm, tags, type Server } from '../../../contract/settings.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import { tool } from '../../core/pipeline/tool.ts';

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

export const serverPropose = tool(tools.server_propose, (args, { servers }) => {
  const fields = fieldsOf(args);
  const fault = name.safeParse(args.name).error?.issues[0];
  if (fault) throw new Refusal('invalid_arguments', fault.message);
  return {
    summary: `${args.action} ${args.name}`,
    propose() {
      const server = servers.named(args.name);
      requireSense(args, server, fields);
      return {
        action: args.action,
        name: server?.name ?? args.name.trim(),
        serverId: server?.id ?? null,
        fields,
      };
    },
  };
});
