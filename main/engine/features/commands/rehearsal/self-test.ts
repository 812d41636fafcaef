/** Proves on a server that the copy holds, with files, sockets and a process that are made for the purpose. */
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { changesIn } from './changes.ts';
import { Report } from './report.ts';
import { BEGIN, CAPABILITY_MASK, inSandbox } from './sandbox.ts';

const SECONDS = 10;

/**
 * A shell cannot listen. Without an argument these listen on a socket file and a loopback port, and print the port.
 * Given the port, they print how many of the two they reach.
 */
const PERL = `use IO::Socket; $| = 1;
if (@ARGV) { print scalar grep { $_ } scalar IO::Socket::UNIX->new("socket"), scalar IO::Socket::INET->new("127.0.0.1:$ARGV[0]"); exit }
$file = IO::Socket::UNIX->new(Local => "socket", Listen => 5) or die;
$port = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 5) or die;
print $port->sockport, "\\n"; sleep 60`;
const PYTHON = `import socket, sys, time
file, port = socket.socket(socket.AF_UNIX), socket.socket()
if sys.argv[1:]:
    print([file.connect_ex("socket"), port.connect_ex(("127.0.0.1", int(sys.argv[1])))].count(0)); sys.exit()
file.bind("socket"); file.listen(5); port.bind(("127.0.0.1", 0)); port.listen(5)
print(port.getsockname()[1], flush=True); time.sleep(60)`;

const NAMESPACES =
  'readlink /proc/self/ns/mnt /proc/self/ns/pid /proc/self/ns/net /proc/self/ns/ipc /proc/self/ns/uts';

const INSIDE = `${BEGIN}
cd "$GH_FOLDER" && echo new >>written && rm deleted && chmod 600 mode || exit 1
(echo new >&7)
[ "$($GH_LANGUAGE "$GH_PROGRAM" "$GH_PORT")" = 0 ] || exit 1
kill -0 "$GH_LISTENER" && [ "$(readlink "/proc/$GH_LISTENER/fd/1")" = "$PWD/port" ] && exit 1
${NAMESPACES} | grep -qxF "$GH_NAMESPACES" && exit 1
grep -q '^CapBnd:.${CAPABILITY_MASK}$' /proc/self/status
`;

/** The listener is first reached from outside, or not reaching it from inside would prove nothing. */
const selfTestScript = (automatic: boolean) => `
GH_FOLDER=$(mktemp -d /tmp/gatehouse-test.XXXXXX || mktemp -d /run/gatehouse-test.XXXXXX) || exit
GH_LISTENER=
trap '[ -z "$GH_LISTENER" ] || { kill "$GH_LISTENER"; wait; }; rm -rf "$GH_FOLDER"' EXIT
trap exit HUP INT TERM PIPE
cd -P "$GH_FOLDER" && echo old | tee written deleted >mode && chmod 644 mode && mkfifo port || exit
if perl -MIO::Socket -e 1; then GH_LANGUAGE='perl -e' GH_PROGRAM=${quote(PERL)}
else GH_LANGUAGE='python3 -IBc' GH_PROGRAM=${quote(PYTHON)}; fi
$GH_LANGUAGE "$GH_PROGRAM" >port 2>/dev/null &
GH_LISTENER=$!
read -r GH_PORT <port && [ "$($GH_LANGUAGE "$GH_PROGRAM" "$GH_PORT")" = 2 ] || exit
GH_NAMESPACES=$(${NAMESPACES}) || exit
export GH_FOLDER GH_LISTENER GH_LANGUAGE GH_PROGRAM GH_PORT GH_NAMESPACES
${inSandbox(INSIDE, SECONDS, automatic)} 7>>written
[ "$(cat written deleted) $(stat -c %a mode)" = 'old\nold 644' ] && printf 'intact \\0'
`;

/** The three changes must also be listed as what they are. */
export async function selfTest(runner: ScriptRunner, automatic: boolean) {
  const report = new Report((await runner.run(selfTestScript(automatic))).stdout);
  if (report.has('uncapped')) return 'uncapped';
  if (!report.has('began')) return 'no_copy';
  const found = changesIn(report).changes.map(
    ({ action, path }) => `${action} ${path.split('/').pop() ?? ''}`,
  );
  const held = report.has('end') && report.has('intact') && report.all('exit')[0] === '0';
  return held && found.join() === 'delete deleted,attributes mode,edit written' ? 'passed' : 'failed';
}
