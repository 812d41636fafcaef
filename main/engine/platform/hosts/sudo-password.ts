import { Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import type { Prompts } from './prompts.ts';
import type { SudoPassword } from './sudo.ts';

/** The sudo password that is stored, else the login password, else the owner's answer. None is tried twice. */
export function sudoPasswordOf(server: Server, secrets: Secrets, prompts: Prompts): SudoPassword {
  let rejected = false;
  let typed: { value: string; remember: boolean } | undefined;
  return {
    stored: () => (rejected ? undefined : (secrets.get(server, 'sudo') ?? secrets.get(server, 'password'))),
    async ask({ signal, awaitingOwner, user = 'root' }) {
      awaitingOwner?.(true);
      const answer = await prompts
        .ask(
          {
            serverId: server.id,
            title: `${server.name} asks for the sudo password`,
            text: `${rejected ? 'The last password was not accepted. ' : ''}Type the password of "${server.user}" so that Gatehouse can work as ${user}. The assistant never sees it, and a request that needs your approval still waits for it.`,
          },
          signal,
        )
        .finally(() => awaitingOwner?.(false));
      if (!answer?.value) {
        throw new Refusal(
          'sudo_failed',
          `sudo needs a password, and none was given in the window. Nothing ran as ${user}.`,
        );
      }
      secrets.addMasked(answer.value);
      typed = answer;
      return answer.value;
    },
    report(password, accepted) {
      rejected = !accepted;
      // Held only now, or a typo would be sent again after the next login.
      if (accepted && password === typed?.value) {
        secrets.setInMemory(server, 'sudo', password);
        if (typed.remember) void secrets.set(server, 'sudo', password);
      }
      typed = undefined;
    },
  };
}
