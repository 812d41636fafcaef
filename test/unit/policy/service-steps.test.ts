import { expect, test } from 'vitest';
import { maskServiceSteps, ofCheck } from '../../../main/engine/core/plans/service-steps.ts';
import { findServiceSteps, loadPolicy } from '../../../main/engine/platform/policy/index.ts';

const policy = await loadPolicy();
const find = (script: string) => findServiceSteps(script, policy.startParsing());
const commandsIn = (script: string) => find(script).steps.map(({ command }) => command);

test.each([
  ['nginx -t', 'check nginx'],
  ['sudo /usr/sbin/nginx -t -c /etc/nginx/other.conf', 'check nginx'],
  ['apache2ctl configtest', 'check apache'],
  ['php-fpm8.2 -t', 'check php-fpm'],
  ['sshd -t', 'check ssh'],
  ['systemctl reload nginx.service', 'reload nginx'],
  ['systemctl restart --no-block apache2 php8.2-fpm', 'reload apache,php-fpm'],
  ['systemctl daemon-reload', 'reload systemd'],
  ['service ssh reload', 'reload ssh'],
  ['/etc/init.d/nginx restart', 'reload nginx'],
  ['nginx -p "$PWD" -c nginx.conf -s reload', 'reload nginx'],
  ['docker compose exec -T web nginx -s reload', 'reload nginx'],
  ['docker compose restart', 'reload compose'],
  ['docker restart -t 5 shop', 'reload shop'],
  ['kill -HUP $(cat /run/nginx.pid)', 'reload nginx'],
  ['systemctl reload nginx || nginx -s reload', 'reload nginx'],
])('%s is a %s, and nothing else', (script, expected) => {
  const { steps, alone } = find(script);
  expect(steps.map(({ kind, services }) => `${kind} ${services.join()}`)).toEqual([expected]);
  expect([steps[0]?.command, alone]).toEqual([script, true]);
});

test.each([
  ["sed -i 's/a/b/' f && nginx -t && systemctl reload nginx", ['nginx -t', 'systemctl reload nginx']],
  ['cat > f <<E\nsystemctl restart mysql\nE\nnginx -t 2>&1 | tail -3', ['nginx -t']],
  ['cp a b && nginx -s reload > /var/log/reloads', ['nginx -s reload']],
  ['cd /srv/shop && rm a && docker compose restart web', ['cd /srv/shop && docker compose restart web']],
  ['cd /etc/gone; rm a; systemctl reload nginx', ['systemctl reload nginx']],
  ['unit=nginx; rm a; systemctl reload $unit', ['unit=nginx && systemctl reload $unit']],
  ['if nginx -t; then nginx -s reload; else cp old new; fi', ['nginx -t', 'nginx -s reload']],
  ["sudo sh -c 'rm a && nginx -s reload'", ["sudo sh -c 'nginx -s reload'"]],
])('of %j, only the checks and reloads are taken', (script, expected) => {
  expect(commandsIn(script)).toEqual(expected);
  expect(find(script).alone).toBe(false);
});

test.each([
  'systemctl stop nginx',
  'nginx -s stop',
  'kill -HUP 1234',
  'echo systemctl restart mysql',
  'ssh other systemctl restart mysql',
  'systemctl restart $(rm a; echo nginx)',
  'unit=$(rm a); systemctl restart $unit',
  'pgrep mysqld || systemctl restart mysql',
  'if [ -e a ]; then systemctl restart mysql; fi',
  'later() { systemctl restart mysql; }',
  'for d in a b; do cd $d; done; docker compose restart',
  'systemctl restart "nginx',
])('nothing of %j is repeated', (script) => {
  expect(find(script)).toEqual({ steps: [], alone: false });
});

test("a file's check is repeated whole, unless it is only checks and reloads", () => {
  const stepsOf = (check: string) => ofCheck(check, find(check), {}).steps;
  expect(stepsOf('./apply.sh')).toEqual([{ kind: 'check', services: [], command: './apply.sh' }]);
  expect(stepsOf('php -l a && nginx -s reload')).toMatchObject([{ kind: 'reload', services: ['nginx'] }]);
  expect(stepsOf('nginx -t && nginx -s reload')).toMatchObject([{ kind: 'check' }, { kind: 'reload' }]);
});

test('no secret is stored with a step', () => {
  const env = { PLAIN: 'a', OTHER: 'hunter2', NAMED: '${secret:db}', USED: 'hunter2' };
  const { steps } = maskServiceSteps(
    { steps: [{ kind: 'check', services: [], command: 'test $USED = hunter2', env }], alone: false },
    (text) => text.replaceAll('hunter2', '***'),
  );
  expect(steps[0]?.command).toBe('test $USED = ***');
  expect(steps[0]?.env).toEqual({ PLAIN: 'a', USED: '***' });
});
