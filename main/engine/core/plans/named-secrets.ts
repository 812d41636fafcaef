import { Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Secrets } from '../../platform/store/secrets.ts';

const REFERENCE = /(\$?)\$\{secret:([^}\n]{0,100})\}/g;

export const refersToSecret = (text: string) => [...text.matchAll(REFERENCE)].some(([, literal]) => !literal);

/** Puts the owner's named secrets in place of `${secret:NAME}`, and notes which. `$${secret:NAME}` is literal. */
export function expandSecrets(text: string, server: Server, secrets: Secrets, used: Set<string>): string {
  return text.replace(REFERENCE, (whole, literal: string, name: string) => {
    if (literal) return whole.slice(1);
    const value = server.secretNames.includes(name) ? secrets.get(server, `named/${name}`) : undefined;
    if (value === undefined) {
      throw new Refusal(server.secretNames.includes(name) ? 'credentials_missing' : 'not_found', {
        owner: `Gatehouse holds no secret named "${name}" for ${server.name}. You can enter one on the Rules tab.`,
        assistant: `Gatehouse holds no secret named "${name}" for ${server.name}. remote_status lists the names. The owner can enter one on the Rules tab.`,
      });
    }
    used.add(name);
    return value;
  });
}
