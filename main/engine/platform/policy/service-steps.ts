/** Takes the configuration tests and the reloads out of a script, so that they can run again without its other steps. */
import type { Node } from 'web-tree-sitter';
import { quote } from './inspection/spell.ts';
import type { Parse } from './shell/parser.ts';
import { programName, readWords, texts, type Word } from './shell/words.ts';
import { isAssignment, SHELLS, unwrap } from './shell/wrappers.ts';
import { nameSet } from './wording.ts';

export interface FoundStep {
  /** A restart counts as a reload. */
  kind: 'check' | 'reload';
  services: string[];
  command: string;
  /** It means the same in any folder. */
  anywhere: boolean;
}

export interface FoundSteps {
  steps: FoundStep[];
  /** The script does nothing else. */
  alone: boolean;
}

const AGAIN = '(?:reload|restart|force-reload|try-restart|reload-or-restart|try-reload-or-restart)';
const OPTIONS = '(?: --?[a-z-]+)*';
const APACHE = '(apachectl|apache2ctl|httpd|apache2)';
const COMPOSE = 'docker[ -]compose(?: -[fp] \\S+)*';

/** Each pattern is for a whole command, without its program's folder. Its first group names the services. */
const RULES = Object.entries({
  check: [
    '(nginx|openresty|sshd|php-fpm[\\d.]*|lighttpd)(?: \\S+)*? -q?[tT]{1,2}q?(?: \\S+)*',
    `${APACHE}(?: -[fd] \\S+)* (?:-t|configtest)`,
    '(?:service|rc-service) (\\S+) (?:configtest|checkconfig)',
    '(haproxy)(?: \\S+)*? -c(?: \\S+)*',
    '(caddy) validate(?: \\S+)*',
    '(postfix) check',
    '(named|unbound)-checkconf(?: \\S+)*',
    '(fail2ban)-client (?:-t|--test)',
  ],
  reload: [
    `systemctl${OPTIONS} (daemon-reload)`,
    `(?:systemctl|supervisorctl|pm2)${OPTIONS} ${AGAIN} (.+)`,
    `(?:service|rc-service) (\\S+) (?:${AGAIN}|graceful)`,
    '(nginx|openresty)(?: \\S+)*? -s reload(?: \\S+)*',
    `${APACHE}(?: -[fd] \\S+)*(?: -k)? (?:graceful|restart)`,
    '(caddy|postfix|rndc|ufw|doveadm|fail2ban-client|unbound-control) reload(?: \\S+)*',
    '(firewall)-cmd --reload',
    '(sysctl) (?:-p|--system)(?: /etc/sysctl.conf)?',
    '(?:docker|podman)(?: container)? restart (.+)',
    `${COMPOSE} restart (.+)`,
    `(?=docker.(compose))${COMPOSE} restart`,
    '(?:pkill|killall) -(?:s )?(?:SIG)?HUP(?: -x)? (\\S+)',
    // A number would be another process by now.
    'kill -(?:s )?(?:SIG)?(?:HUP|USR2) \\$\\(cat (?:[\\w./-]*/)?([\\w.-]+?)(?:\\.pid)?\\)',
  ],
} as const).flatMap(([kind, patterns]) =>
  patterns.map((pattern) => ({
    kind: kind === 'check' ? ('check' as const) : ('reload' as const),
    pattern: new RegExp(`^${pattern}$`),
  })),
);

/** Most commands are spared the parse. */
const MAY_HOLD_ONE =
  /reload|restart|graceful|HUP|USR2|check|configtest|validate|sysctl|haproxy|nginx|resty|sshd|-fpm|httpd|apache|fail2ban/;
const ANYWHERE =
  /^(systemctl|service|rc-service) |^(?!caddy|docker-)\S+ (-t|-s reload|configtest|graceful|reload)$/;
const HARMLESS = /^(echo|printf|sleep|true|:|set|systemctl (status|is-active)|service \S+ status)( |$)/;
const HARMLESS_REDIRECT = /^(\d?>&\d|(\d|&)?>\s*\/dev\/null)$/;
const SUBSTITUTION = /[$<>]\(|`/;
const WRAPPERS = nameSet('sudo doas env timeout docker podman docker-compose');
const MAX_WORDS = 40;
const MAX_DEPTH = 200;

const ALIASES: [RegExp, string][] = [
  [/^daemon-reload$/, 'systemd'],
  [/^(apache2?(ctl)?|httpd)$/, 'apache'],
  [/^php.*fpm/, 'php-fpm'],
  [/^sshd$/, 'ssh'],
  [/^(rndc|bind9)$/, 'named'],
  [/^fail2ban/, 'fail2ban'],
  [/^unbound/, 'unbound'],
  [/^doveadm$/, 'dovecot'],
];

/** One name for a service, whether a test, a unit or its own program names it. */
export function serviceName(written: string): string {
  const name = written.replace(/\.service$/, '');
  return ALIASES.find(([pattern]) => pattern.test(name))?.[1] ?? name;
}

function innermost(words: Word[]): Word[] {
  const [first] = words;
  const isWrapped = first && (isAssignment(first) || WRAPPERS.has(programName(first)));
  const inner = isWrapped ? unwrap(words)?.commands[0] : undefined;
  return inner ? innermost(inner) : words;
}

function lineOf(words: Word[]): string {
  const program = programName(words[0]);
  const start = words[0]?.text.startsWith('/etc/init.d/') ? `service ${program}` : program;
  return [start, ...texts(words.slice(1))].join(' ');
}

/** Follows only the steps that run for sure, or after what came before has succeeded. */
class Reader implements FoundSteps {
  readonly steps: FoundStep[] = [];
  alone = true;
  readonly #parse: Parse;
  /** The `cd` commands and the assignments so far. Null once one of them cannot safely be repeated. */
  #setUp: string[] | null = [];

  constructor(parse: Parse) {
    this.#parse = parse;
  }

  read(node: Node, depth = 0): void {
    const children = node.namedChildren.filter(({ type }) => type !== 'comment');
    const readAll = (nodes: Node[]) => nodes.forEach((child) => this.read(child, depth + 1));
    const outer = this.#setUp;
    if (depth > MAX_DEPTH) {
      this.#other(node);
      return;
    }
    switch (node.type) {
      case 'command':
        this.#command(node);
        break;
      case 'variable_assignment':
      case 'declaration_command':
        this.#prepare(node.text);
        break;
      case 'list':
        readAll(children.slice(0, 1));
        if (node.children.some(({ type }) => type === '||')) this.#fallBack(children[1], depth);
        else readAll(children.slice(1));
        break;
      case 'program':
      case 'compound_statement':
      case 'redirected_statement':
        readAll(children);
        break;
      case 'subshell':
        readAll(children);
        this.#setUp = outer;
        break;
      case 'pipeline':
        this.alone &&= children.slice(1).every(({ text }) => /^(tail|head|cat)( -?\w+)*$/.test(text));
        readAll(children.slice(0, 1));
        break;
      case 'file_redirect':
        this.alone &&= HARMLESS_REDIRECT.test(node.text);
        break;
      case 'heredoc_redirect':
        this.alone = false;
        if (node.children.some(({ type }) => type === '&&')) readAll(node.childrenForFieldName('right'));
        break;
      case 'if_statement': {
        const before = this.steps.length;
        readAll(children.slice(0, 1));
        // `if nginx -t; then …` is another way to write `nginx -t && …`.
        if (this.steps[before]?.kind === 'check') readAll(children.slice(1));
        else this.#other(node);
        break;
      }
      default:
        this.#other(node);
    }
  }

  #other({ text }: Node): void {
    this.alone = false;
    if (/\b(cd|pushd)\b/.test(text)) this.#setUp = null;
  }

  #prepare(text: string): void {
    const runsMore = SUBSTITUTION.test(text);
    this.alone &&= !runsMore;
    this.#setUp = this.#setUp && !runsMore ? [...this.#setUp, text] : null;
  }

  /** In `systemctl reload nginx || nginx -s reload`, either one may be the one that works. */
  #fallBack(node: Node | undefined, depth: number): void {
    const other = new Reader(this.#parse);
    if (node) other.read(node, depth + 1);
    const [last, [only, ...more]] = [this.steps.at(-1), other.steps];
    if (last?.kind === 'reload' && only?.kind === 'reload' && last.anywhere && only.anywhere && !more[0])
      last.command += ` || ${only.command}`;
    else this.alone &&= !only;
    this.alone &&= other.alone;
  }

  #command(node: Node): void {
    if (node.childCount > MAX_WORDS) {
      this.#other(node);
      return;
    }
    const parts = node.namedChildren.filter(({ type }) => !type.endsWith('_redirect'));
    const source = parts.map(({ text }) => text).join(' ');
    const words = innermost(parts.flatMap(({ text }) => readWords(text, false)));
    const [program, line] = [programName(words[0]), lineOf(words)];
    this.alone &&= parts.length === node.namedChildCount;
    if (program === 'cd') {
      this.#prepare(source);
      return;
    }
    if (['.', 'source', 'pushd', 'eval'].includes(program)) this.#setUp = null;

    const script = SHELLS.has(program) || program === 'su' ? unwrap(words)?.script : undefined;
    if (script !== undefined && words.at(-1)?.kind === 'literal' && words.at(-1)?.text === script) {
      const shell = parts.slice(0, -1).map(({ text }) => text);
      const inner = findServiceSteps(script, this.#parse);
      this.alone &&= inner.alone;
      for (const step of inner.steps) this.#add(step, shell.join(' '), ` ${quote(step.command)}`);
      return;
    }
    for (const { kind, pattern } of RULES) {
      const names = pattern.exec(line)?.[1]?.split(' ');
      const services = (names ?? []).filter((name) => !/^(-|\d+$)/.test(name)).map(serviceName);
      if (services.length === 0) continue;
      const anywhere = ANYWHERE.test(line) && !/^[^/].*\//.test(words[0]?.text ?? '');
      this.#add({ kind, services, anywhere }, source);
      return;
    }
    this.alone &&= HARMLESS.test(line) && !SUBSTITUTION.test(source);
  }

  #add(step: Omit<FoundStep, 'command'>, source: string, script = ''): void {
    const anywhere = step.anywhere && !/\$|compose/.test(source + script);
    const setUp = anywhere ? [] : this.#setUp;
    if (!setUp || SUBSTITUTION.test(source.replace(/\$\(cat [\w./-]+\)/, ''))) this.alone = false;
    else this.steps.push({ ...step, anywhere, command: [...setUp, source + script].join(' && ') });
  }
}

export function findServiceSteps(script: string, parse: Parse): FoundSteps {
  const reader = new Reader(parse);
  const isRead =
    MAY_HOLD_ONE.test(script) &&
    parse(script, (root) => {
      if (!root.hasError) reader.read(root);
      return true;
    });
  const steps = isRead ? reader.steps : [];
  return { steps, alone: reader.alone && steps.length > 0 };
}
