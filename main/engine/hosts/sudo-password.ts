import { Refusal } from '../../contract/refusal.ts';
import type { Server } from '../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import type { Prompts } from './prompts.ts';
import type { SudoPassword } from './sudo.ts';

/** The sudo password that is stored, else the login password, else the owner's answer. None is tried twice. */
export function sudoPasswordOf(server: Server, secrets: Secrets, prompts: Prompts): SudoPassword {
  let turnedDown = false;
  let toRemember: string | undefined;
  return {
    async obtain({ signal, awaitingOwner }) {
      const held = secrets.get(server, 'sudo') ?? secrets.get(server, 'password');
      if (held !== undefined && !turnedDown) return held;
      awaitingOwner?.(true);
      const answer = await prompts
        .ask(
          {
            serverId: server.id,
            title: `${server.name} asks for the sudo password`,
            text: `${turnedDown ? 'The last password was not accepted. ' : ''}Type the password of "${server.user}" so that this can run as root. The assistant never sees it.`,
          },
          signal,
        )
        .finally(() => awaitingOwner?.(false));
      if (!answer?.value) {
        throw new Refusal(
          'sudo_failed',
          'sudo needs a password, and the owner gave none. Nothing ran as root.',
        );
      }
      secrets.hold(server, 'sudo', answer.value);
      toRemember = answer.remember ? answer.value : undefined;
      return answer.value;
    },
    judged(password, right) {
      turnedDown = !right;
      if (right && password === toRemember) void secrets.set(server, 'sudo', password);
      toRemember = undefined;
    },
  };
}
