/**
 * The tests and reloads that may run without a card. A roll-back recognises more forms, such as a test of another
 * file or a program in any folder, but those can do whatever that file or program says.
 */
import { ALWAYS_ACT, serviceName } from '../../platform/policy/index.ts';

const NAME = '\\w[\\w@.:-]*';
const AGAIN = '(?:start|restart|reload)';
export const QUIETLY = '(?: -q| --quiet| --no-pager)*';
const SYSTEMCTL = `systemctl${QUIETLY}`;
const APACHE = '(?:apachectl|apache2ctl|httpd)';
const whole = (patterns: string[]) => patterns.map((one) => new RegExp(`^(?:(?:/usr)?/s?bin/)?(?:${one})$`));

const TESTS = whole([
  '(?:nginx|openresty|php-fpm[\\d.]*)(?: -q)? -q?tt?q?(?: -q)?',
  `${APACHE} (?:-t|configtest)`,
  `service (?:(?:nginx|apache2|httpd) configtest|(?!(?:${ALWAYS_ACT}) )${NAME} status)`,
  `${SYSTEMCTL} (?:status|is-active)(?: ${NAME}| --no-pager| --quiet| -[lq]| -n ?\\d+)+`,
  'postfix check|named-checkconf|unbound-checkconf',
]);

/** The first group names the services. */
const RELOADS = [
  ...whole([
    `${SYSTEMCTL} (?:${AGAIN}|reload-or-restart|try-restart)((?: ${NAME})+)${QUIETLY}`,
    `(?:service|rc-service) (${NAME}) (?:${AGAIN}|force-reload)`,
    `(?:docker|podman|supervisorctl) restart((?: ${NAME})+)`,
  ]),
  new RegExp(`^/etc/init\\.d/(${NAME}) ${AGAIN}$`),
];
const OWN_RELOADS = whole([
  '(nginx|openresty) -s reload',
  `(${APACHE})(?: -k)? graceful`,
  '(postfix) reload',
]);

export const unitName = (written: string) => written.trim().replace(/\.service$/, '');

/** The services that one step starts, reloads or restarts. Undefined for a step that is not plain. */
export function plainStep(line: string): string[] | undefined {
  if (TESTS.some((pattern) => pattern.test(line))) return [];
  const namesIn = (patterns: RegExp[]) =>
    patterns.flatMap((pattern) => pattern.exec(line)?.[1]?.trim().split(' ') ?? []);
  const names = [...namesIn(RELOADS).map(unitName), ...namesIn(OWN_RELOADS).map(serviceName)];
  return names.length > 0 && !names.some((name) => /\.(target|mount|swap)$/.test(name)) ? names : undefined;
}

/** The same for the check of a file, which may also be PHP's test of that file's syntax. */
export function plainCheck(check: string, paths: readonly string[]): string[] | undefined {
  const steps = check.split(/&&|[;\n]/).map((part) => {
    const line = part
      .trim()
      .replace(/ +/g, ' ')
      .replace(/^(sudo|doas) | 2>&1$/g, '');
    const linted = /^php[\d.]* -l (\/[\w./-]+)$/.exec(line)?.[1];
    return line === '' || (linted !== undefined && paths.includes(linted)) ? [] : plainStep(line);
  });
  return steps.includes(undefined) ? undefined : steps.flatMap((names) => names ?? []);
}
