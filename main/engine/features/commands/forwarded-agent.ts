/** A command that may use the keys in the owner's SSH agent, as `git pull` needs to. */
import { hazard, type Hazard } from '../../../contract/hazards.ts';
import { isThisComputer, type Server } from '../../../contract/settings.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import type { Command } from '../../core/processes/command-script.ts';
import { runCommand, type Running } from '../../core/processes/command.ts';
import { noAgentHere, type Host } from '../../platform/hosts/host.ts';
import { noAgentForwarding } from '../../platform/transport/transport.ts';

export function agentHazard(server: Server): Hazard {
  if (isThisComputer(server)) throw noAgentHere();
  return hazard(
    'forwarded_agent',
    server.id,
    `While this command runs, ${server.name} can log in as you wherever the keys in your SSH agent work, such as GitHub or your other servers. So can anyone who controls ${server.name}. The keys cannot be copied, but a login made meanwhile can outlast the command.`,
  );
}

/** A server offers the agent to every session of a login, so the command has a login to itself. */
export async function runWithAgent(host: Host, command: Command, running: Running): Promise<Outcome> {
  const { access } = running;
  const lent = await host.withAgent(AbortSignal.any([access.signal, access.voided ?? access.signal]));
  try {
    const shell = await lent.shell(access);
    const { code } = await shell.run({ text: '[ -S "$SSH_AUTH_SOCK" ]', signal: access.signal });
    if (code !== 0) throw noAgentForwarding();
    return await runCommand(lent, command, { ...running, shell });
  } finally {
    lent.close();
  }
}
