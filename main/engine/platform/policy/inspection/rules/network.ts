import { literal, texts } from '../../shell/words.ts';
import { LOOPBACK, NAME, NAMES, type Rule, type Usage } from '../rule.ts';

const LOCAL_URL =
  /^(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(\/[\w./~-]*)?(\?[\w.=&,-]*)?$/;
const OCTET = String.raw`(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const NEARBY = new RegExp(
  String.raw`^(localhost|::1|((10|127)\.${OCTET}|192\.168|172\.(1[6-9]|2\d|3[01]))(\.${OCTET}){2})$`,
);
/** Host names are left out, because ss looks them up in DNS. */
const SOCKET_FILTER =
  /^(state|exclude|established|listening|connected|all|(time|close)-wait|syn-(sent|recv)|fin-wait-[12]|[sd]port|src|dst|and|or|not|eq|ne|[()]|!?=|:(https?|ssh)|[\d.]*(\/\d+)?(:\d+)?)$/;

const IP_LISTING: Usage = { subcommands: { '.': {}, 'show list ls sh': NAMES } };

export const NETWORK_RULES: Rule[] = [
  {
    programs: 'ss',
    options: '-046aeHilmnopstuwx --listening --tcp --udp --numeric --processes --summary --all',
    operands: 'names',
    objection: ({ operands }) =>
      texts(operands)
        .join(' ')
        .split(/\s+/)
        .every((part) => SOCKET_FILTER.test(part))
        ? undefined
        : 'The filter of ss may name only states, ports and numeric addresses.',
    matches: ['ss -tlnp', "ss -tn '( dport = :443 )'"],
    refuses: ['ss -K', 'ss -D f', 'ss dst example.com'],
  },
  { programs: 'netstat', options: '-46aeilnoprstuwWx', matches: ['netstat -tulpn'], refuses: ['netstat x'] },
  {
    programs: 'ip',
    wordOptions: true,
    options: '-4 -6 -br -brief -s -stats -d -details -o -oneline -c -j -json -p -h',
    subcommands: {
      'a addr address l link n neigh neighbor neighbour rule maddr': IP_LISTING,
      'r ro route': { subcommands: { ...IP_LISTING.subcommands, get: { operands: /^[\da-f.:]+$/ } } },
      netns: { subcommands: { '. list': {} } },
    },
    matches: ['ip -br a', 'ip route show table all'],
    refuses: ['ip l s eth0 down', 'ip -b f', 'ip addr flush eth0'],
  },
  {
    programs: 'ifconfig',
    options: '-as',
    operands: NAME,
    maxOperands: 1,
    matches: ['ifconfig eth0'],
    refuses: ['ifconfig eth0 down'],
  },
  { programs: 'route arp', options: '-aen', matches: ['route -n'], refuses: ['route del default'] },
  {
    programs: 'ethtool',
    wordOptions: true,
    options: '-i -k -g -S',
    operands: NAME,
    maxOperands: 1,
    matches: ['ethtool -S eth0'],
    refuses: ['ethtool -r eth0'],
  },
  {
    programs: 'resolvectl networkctl',
    options: '--no-pager',
    subcommands: { '. status list statistics': NAMES, dns: {} },
    matches: ['resolvectl status'],
    refuses: ['resolvectl dns eth0 10.0.0.1', 'resolvectl query example.com'],
  },
  {
    programs: 'nmcli',
    options: '-t -f=',
    subcommands: { 'device dev connection con general': { subcommands: { '. status show': NAMES } } },
    matches: ['nmcli dev status'],
    refuses: ['nmcli con down a', 'nmcli -s con show a'],
  },
  {
    programs: 'ping',
    options: '-46nq -c= -W= -w=',
    needs: '-c -w',
    operands: NEARBY,
    maxOperands: 1,
    matches: ['ping -c 1 192.168.1.1'],
    refuses: ['ping -c1 example.com', 'ping -c1 8.8.8.8', 'ping -c1 10.0.0.999', 'ping -c1 -p ff 10.0.0.1'],
  },
  {
    programs: 'nc',
    options: '-nvz -w=',
    needs: '-z',
    optionsFirst: true,
    operands: 'names',
    maxOperands: 2,
    objection: ({ operands: [host, port] }) =>
      LOOPBACK.test(host?.text ?? '') && /^\d+$/.test(port?.text ?? '')
        ? undefined
        : 'nc is an inspection only as a probe of one port on localhost.',
    matches: ['nc -z localhost 80'],
    refuses: ['nc localhost 80', 'nc -z example.com 80'],
  },
  {
    programs: 'curl',
    environment: "no_proxy='*'",
    operands: 'names',
    options: `-46fiIksSv -m= -o= -w= -H= -X= --silent --show-error --head --include --fail --insecure --verbose
      --compressed --max-time= --connect-timeout= --output= --write-out= --header=`,
    values: {
      '-o --output': /^\/dev\/null$/,
      '-w --write-out': /^([^%@]|%\{\w+\})*$/,
      '-H --header': /^(Host|Accept|Accept-Encoding): ?[\w./*+,:-]+$/i,
      '-X': /^(GET|HEAD)$/,
    },
    // An unquoted `?` makes the address a glob, which could only match a folder named after it.
    objection: ({ operands }) =>
      operands.every((url) => LOCAL_URL.test(url.text))
        ? undefined
        : 'curl is an inspection only as a plain GET or HEAD to localhost.',
    reads: ({ operands }) =>
      operands.map((url) => ({ path: literal(LOCAL_URL.exec(url.text)?.[1] ?? '/'), elsewhere: true })),
    // A web service may act on a GET, so it gets only the one that was asked for.
    isSampled: () => false,
    matches: ['curl -sI localhost:8080/health'],
    refuses: [
      'curl example.com',
      'curl -L localhost',
      'curl http://localhost@example.com',
      'curl localhost.example.com',
      'curl -H @f localhost',
      'curl localhost/.env',
    ],
  },
  {
    programs: 'iptables ip6tables iptables-legacy iptables-nft',
    options: '-LSnvx -t= --list --list-rules --line-numbers --numeric --verbose',
    needs: '-L -S --list --list-rules',
    operands: NAME,
    maxOperands: 1,
    matches: ['iptables -nvL INPUT'],
    refuses: ['iptables -LZ', 'iptables -F'],
  },
  {
    programs: 'iptables-save ip6tables-save',
    options: '-c -t=',
    matches: ['iptables-save'],
    refuses: ['iptables-save -f f'],
  },
  {
    programs: 'nft',
    options: '-ajn',
    subcommands: { list: { operands: /^[\w-]+$/ } },
    matches: ['nft list ruleset'],
    refuses: ["nft list ruleset ';' flush ruleset"],
  },
  {
    programs: 'ufw',
    subcommands: {
      status: { operands: /^(verbose|numbered)$/ },
      show: { operands: NAME },
      app: { subcommands: { 'list info': NAMES } },
    },
    matches: ['ufw status numbered'],
    refuses: ['ufw disable'],
  },
  {
    programs: 'firewall-cmd',
    options:
      '--state --list-all --list-all-zones --list-ports --list-services --list-rich-rules --get-active-zones --get-default-zone --zone= --permanent',
    matches: ['firewall-cmd --state'],
    refuses: ['firewall-cmd --add-port=80/tcp'],
  },
  {
    programs: 'wg',
    subcommands: { '.': {}, show: { operands: NAME, maxOperands: 1 } },
    matches: ['wg show wg0'],
    refuses: ['wg show wg0 private-key', 'wg showconf wg0'],
  },
  {
    programs: 'openssl',
    wordOptions: true,
    subcommands: {
      version: { options: '-a' },
      'x509 req crl': {
        options: `-in< -inform= -noout -text -dates -enddate -startdate -subject -issuer -serial -fingerprint -sha1 -sha256 -ext= -checkend=`,
        needs: '-noout',
      },
    },
    matches: ['openssl x509 -in a.crt -noout -text'],
    refuses: ['openssl x509 -noout -out f', 'openssl s_client -connect example.com:443'],
  },
  {
    programs: 'ssh-keygen',
    options: '-l -f= -E=',
    needs: '-l',
    reads: (call) => call.values('-f').map((file) => ({ path: literal(file), unshown: true })),
    matches: ['ssh-keygen -lf a.pub'],
    refuses: ['ssh-keygen -f key', 'ssh-keygen -lf /dev/watchdog'],
  },
];
