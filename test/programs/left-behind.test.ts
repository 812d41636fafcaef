import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import { idOf, LEFT_SINCE, processesIn } from '../../main/engine/core/processes/tree.ts';

describe.each(['bash', 'dash', 'busybox sh'])('what a command left behind, under %s', (shell) => {
  /** Runs the command in a session of its own. The command prints the ids of the processes that it leaves. */
  function search(command: string, { mark = '$(new_mark)', define = '' } = {}) {
    const token = randomUUID();
    const script = `${LEFT_SINCE}${define}
      mark=${mark}
      echo $(GATEHOUSE_JOB=${token} sh -c "$1")
      echo "$(left_since "$mark" ${token})"`;
    const args = ['-w', ...shell.split(' '), '-c', script, 'sh', command];
    const [ids = '', found = ''] = execFileSync('setsid', args, { encoding: 'utf8' }).split('\n');
    const left = ids.split(' ').filter(Boolean);
    onTestFinished(() => left.forEach((id) => process.kill(Number(id))));
    return { left, found: processesIn(found).map(idOf) };
  }
  const leave = (wrapper: string) =>
    `echo $(${wrapper} sh -c 'echo $$; exec sleep 30 >/dev/null' 2>/dev/null &)`;

  test.each([
    ['left the session', 'setsid'],
    ['emptied its environment', 'env -i'],
  ])('is found although it %s', (_how, wrapper) => {
    const { left, found } = search(leave(wrapper));
    expect(left).toHaveLength(1);
    expect(found).toEqual(left);
  });

  test.each([
    ['there is no mark', ''],
    ['the ids have started again', '"99999999 $(new_mark | cut -d" " -f2-)"'],
  ])('is found among all processes when %s', (_when, mark) => {
    const { left, found } = search(leave('setsid'), { mark });
    expect(left).toHaveLength(1);
    expect(found).toEqual(left);
  });

  test('is known to be nothing without reading every process, after a short command', async () => {
    const define = 'left_behind() { echo 0:0:read-them-all; }';
    await expect.poll(() => search('true', { define }).found).toEqual([]);
  });
});
