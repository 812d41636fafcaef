import { ALWAYS, LOOPBACK, NAME, NAMES, NUMBER, UNLESS_FOLLOWING, type Rule } from '../rule.ts';

const SHOW_STATEMENT =
  /^show ((full )?processlist|databases|(global )?(status|variables)( like '[\w%]+')?|(slave|replica|master) status|engine innodb status) ?(;|\\G)?$/i;

export const SERVICE_RULES: Rule[] = [
  {
    programs: 'systemctl',
    options: `-alq -t= -p= -n= -o= --all --full --quiet --failed --user --system --no-pager --no-legend --plain --value
      --reverse --version --type= --state= --property= --lines= --output=`,
    subcommands: {
      '. get-default is-system-running list-jobs': {},
      'status show cat is-active is-enabled is-failed': NAMES,
      'list-units list-unit-files list-timers list-sockets list-dependencies': NAMES,
    },
    isSampled: ALWAYS,
    matches: ['systemctl --no-pager status a', 'systemctl --failed'],
    refuses: [
      'systemctl restart a',
      'systemctl -p status stop a',
      'systemctl status -H example.com',
      'systemctl show-environment',
    ],
  },
  {
    programs: 'journalctl',
    options: `-# -abefklmqrx -n? -u= -p= -o= -t= -g= -S= -U= --unit= --user-unit= --priority= --output= --identifier=
      --grep= --since= --until= --lines? --boot? --dmesg --follow --reverse --no-pager --no-hostname --utc --quiet
      --all --user --system --disk-usage --list-boots --catalog --pager-end --facility= --output-fields=`,
    operands: /^(\+?\d+|all|\w+=.*|\/.*)$/,
    isSampled: UNLESS_FOLLOWING,
    matches: ['journalctl -u a -n 50', 'journalctl -b -1'],
    refuses: ['journalctl --vacuum-time=1d', 'journalctl -n --rotate', 'journalctl --flush'],
  },
  {
    programs: 'hostnamectl timedatectl localectl',
    options: '--no-pager --static --value -p=',
    subcommands: { '. status show timesync-status list-timezones': {} },
    matches: ['timedatectl show'],
    refuses: ['hostnamectl hostname a'],
  },
  {
    programs: 'loginctl coredumpctl',
    options: '--no-pager --no-legend',
    subcommands: {
      '. list info list-sessions list-users show-user show-session user-status session-status': NAMES,
    },
    matches: ['coredumpctl list'],
    refuses: ['loginctl kill-user a'],
  },
  {
    programs: 'systemd-analyze',
    options: '--no-pager',
    subcommands: { '. time blame critical-chain security calendar': NAMES },
    matches: ['systemd-analyze blame'],
    refuses: ['systemd-analyze log-level debug'],
  },
  {
    programs: 'service rc-service',
    options: '--status-all',
    operands: NAME,
    maxOperands: 2,
    objection: (call) =>
      (call.operands.length === 0 ? call.has('--status-all') : call.operands[1]?.text === 'status')
        ? undefined
        : 'A service may only be asked for its status.',
    matches: ['service nginx status'],
    refuses: ['service nginx stop', 'service ../../tmp/x status'],
  },
  { programs: 'rc-status', options: '-a', matches: ['rc-status'], refuses: ['rc-status x'] },
  {
    programs: 'supervisorctl fail2ban-client',
    subcommands: { 'status version': NAMES },
    matches: ['fail2ban-client status sshd'],
    refuses: ['supervisorctl stop all'],
  },
  {
    programs: 'nginx',
    options: '-qtTvV',
    needs: '-t -T -v -V',
    isSampled: ALWAYS,
    matches: ['nginx -t'],
    refuses: ['nginx', 'nginx -s stop', 'nginx -t -c f'],
  },
  {
    programs: 'apachectl apache2ctl httpd apache2',
    options: '-MStvV',
    needs: '-M -S -t -v -V',
    matches: ['apachectl -M'],
    refuses: ['apachectl', 'apachectl -k stop'],
  },
  {
    programs: 'apachectl apache2ctl',
    subcommands: { configtest: {} },
    matches: ['apachectl configtest'],
    refuses: ['apachectl restart'],
  },
  {
    programs: 'sshd',
    options: '-tT',
    needs: '-t -T',
    matches: ['sshd -T'],
    refuses: ['sshd', 'sshd -t -E f'],
  },
  {
    programs: 'postconf',
    options: '-dhnM',
    operands: /^\w+$/,
    isSampled: ALWAYS,
    matches: ['postconf myhostname'],
    refuses: ['postconf a=b'],
  },
  {
    programs: 'postqueue',
    options: '-pj',
    needs: '-p -j',
    matches: ['postqueue -p'],
    refuses: ['postqueue -f'],
  },
  { programs: 'mailq pg_lsclusters', matches: ['mailq'], refuses: ['mailq -q'] },
  {
    programs: 'chronyc',
    options: '-n',
    subcommands: { 'tracking sources sourcestats': { options: '-v' } },
    matches: ['chronyc sources -v'],
    refuses: ['chronyc makestep'],
  },
  {
    programs: 'pg_isready',
    options: '-q -h= -p= -U=',
    values: { '-h': LOOPBACK },
    matches: ['pg_isready -h localhost'],
    refuses: ['pg_isready -h example.com'],
  },
  {
    programs: 'redis-cli valkey-cli',
    options: '-h= -p= -n=',
    values: { '-h': LOOPBACK },
    subcommands: {
      'ping PING dbsize DBSIZE role ROLE': {},
      'info INFO': { operands: NAME },
      'slowlog SLOWLOG': { subcommands: { 'get GET len LEN': { operands: NUMBER } } },
    },
    matches: ['redis-cli -p 6380 info memory'],
    refuses: ['redis-cli flushall', 'redis-cli -h example.com ping'],
  },
  {
    programs: 'mysqladmin mariadb-admin',
    options: '-u=',
    operands: /^(status|ping|version|processlist|extended-status)$/,
    matches: ['mysqladmin ping'],
    refuses: ['mysqladmin ping shutdown'],
  },
  {
    programs: 'mysql mariadb',
    options: '-BNt -u= -e=',
    needs: '-e',
    values: { '-e': SHOW_STATEMENT },
    matches: ["mysql -e 'show databases;'"],
    refuses: ["mysql -e 'show databases; drop database a'", 'mysql'],
  },
];
