import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { connectCommand } from '../../main/electron/connect-command.ts';

test('the connect line reaches claude word for word, with the name before --env', () => {
  const path = fc.string({ unit: fc.constantFrom(...`a /'"$\`\\*~;é\n!`) }).map((text) => `/${text}`);
  const property = fc.property(path, path, path, (command, bundle, folder) => {
    const line = connectCommand({ command, args: [bundle] }, folder, 'linux');
    const script = `claude() { printf '%s\\0' "$@"; }; ${line}`;
    const words = execFileSync('sh', ['-c', script], { encoding: 'utf8' }).split('\0').slice(4, -1);
    expect(words).toEqual(['gatehouse', '--env', `GATEHOUSE_HOME=${folder}`, '--', command, bundle]);
  });
  fc.assert(property, { seed: 7, numRuns: 30 });
});
