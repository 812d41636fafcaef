import { Refusal } from '../../../contract/refusal.ts';
import type { RootProgram, Server } from '../../../contract/settings.ts';
import type { Secrets } from '../store/secrets.ts';
import type { Prompts } from './prompts.ts';
import type { SudoPassword } from './sudo.ts';

/**
 * The password that is stored, else the owner's answer. None is tried twice. sudo and doas want the login account's,
 * for which the login password may stand in. su wants root's, which has a slot that nothing else reads.
 */
function passwordOf(program: RootProgram, server: Server, secrets: Secrets, prompts: Prompts): SudoPassword {
  const isRoots = program === 'su';
  const slot = isRoots ? 'root' : 'sudo';
  let rejected = false;
  let typed: { value: string; remember: boolean } | undefined;
  return {
    stored() {
      if (rejected) return undefined;
      return secrets.get(server, slot) ?? (isRoots ? undefined : secrets.get(server, 'password'));
    },
    async ask({ signal, awaitingOwner, user = 'root' }) {
      const whose = isRoots
        ? `root's password, not that of "${server.user}",`
        : `the password of "${server.user}"`;
      awaitingOwner?.(true);
      const answer = await prompts
        .ask(
          {
            serverId: server.id,
            title: `${server.name} asks for ${isRoots ? "root's password, for su" : `the ${program} password`}`,
            text: `${rejected ? 'The last password was not accepted. ' : ''}Type ${whose} so that Gatehouse can work as ${user}. The assistant never sees it, and a request that needs your approval still waits for it.`,
          },
          signal,
        )
        .finally(() => awaitingOwner?.(false));
      if (!answer?.value) {
        throw new Refusal(
          'sudo_failed',
          `${program} needs a password, and none was given in the window. Nothing ran as ${user}.`,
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
        secrets.setInMemory(server, slot, password);
        if (typed.remember) void secrets.set(server, slot, password);
      }
      typed = undefined;
    },
  };
}

export const sudoPasswordsOf = (...deps: [Server, Secrets, Prompts]): Record<RootProgram, SudoPassword> => ({
  sudo: passwordOf('sudo', ...deps),
  doas: passwordOf('doas', ...deps),
  su: passwordOf('su', ...deps),
});
