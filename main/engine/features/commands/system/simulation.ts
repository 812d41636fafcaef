/** Runs a package manager's own simulation, and reads what it prints. */
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { stepOf, type ManagerName } from './packages.ts';
import type { PackageStep } from './wording.ts';

const SECONDS = 20;
const OUTPUT_BYTES = 2 * 1024 * 1024;

export type Simulation = { steps: PackageStep[] } | { failure: string };

function readApt(output: string): PackageStep[] {
  const lines = output.matchAll(/^(Inst|Remv|Purg) ([^\s:]+)\S*(?: \[([^\]\s]+)\])?(?: \((\S+))?/gm);
  return [...lines].map(([, verb, name = '', from, to]) =>
    verb === 'Inst' ? stepOf(name, from, to) : { ...stepOf(name, from, null), purges: verb === 'Purg' },
  );
}

const DNF_HEADINGS: [RegExp, PackageStep['action']][] = [
  [/^(Installing|Reinstalling)(?! (Environment )?Groups| groups| environment| module profiles)/, 'install'],
  [/^(Upgrading|Updating)(?! (Environment )?Groups| groups| and loading| Subscription)/, 'upgrade'],
  [/^Removing(?! (Environment )?Groups| groups| environment)/, 'remove'],
  [/^Downgrading/, 'downgrade'],
];

/** The table of yum, dnf 4 and dnf 5. A long name pushes the rest of its row to the next line. */
function readDnf(output: string): PackageStep[] {
  const table = output.split(/^Transaction Summary/m)[0] ?? '';
  const steps: PackageStep[] = [];
  let action: PackageStep['action'] | undefined;
  for (const line of table.replace(/\n {2,}(?!replacing | )/g, ' ').split('\n')) {
    const [name = '', ...rest] = line.trim().split(/\s+/);
    const last = steps.at(-1);
    if (/^\S/.test(line))
      action = DNF_HEADINGS.find(([heading]) => line.endsWith(':') && heading.test(line))?.[1];
    else if (action && last && name === 'replacing') {
      const [old = '', from] =
        rest.length === 2 ? [rest[0]?.replace(/\.\w+$/, ''), rest[1]] : [rest[0], rest[2]];
      const replacing = steps.findLast((step) => step.action !== 'remove');
      if (old === replacing?.name) replacing.from = from;
      else steps.push({ action: 'remove', name: old, from });
    } else if (action && rest.length >= 3)
      steps.push({ action, name, [action === 'remove' ? 'from' : 'to']: rest[1] });
  }
  return steps;
}

function readApk(output: string): PackageStep[] {
  const lines = output.matchAll(/^\( *\d+\/\d+\) (\w+) ([^\s@]+)\S* \((\S+?)(?: -> (\S+))?\)/gm);
  return [...lines].map(([, verb, name = '', first, second]) =>
    verb === 'Purging' ? stepOf(name, first, null) : stepOf(name, second && first, second ?? first),
  );
}

/** `code` is the exit code. dnf ends with 1 when it is told no, so its table is the sign of success. */
export function readSimulation(manager: ManagerName, output: string, code: number): Simulation {
  const isWhole =
    manager === 'dnf' ? /^(Transaction Summary|Nothing to do)/m.test(output) && code <= 1 : code === 0;
  if (isWhole) return { steps: { apt: readApt, dnf: readDnf, apk: readApk }[manager](output) };
  if (code === 124 || code === 143) return { failure: `no answer within ${SECONDS} seconds` };
  const said = /^(?:E|Error|ERROR): *(\S.*)/m.exec(output)?.[1] ?? output.trim().split('\n').at(-1) ?? '';
  return { failure: said.slice(0, 200).replace(/[.:]$/, '') || 'no answer' };
}

export const DNF = '"$(command -v dnf || echo yum)"';

export const TIMEOUT = `timeout ${SECONDS}`;

/** apt runs these hooks even when it only simulates. Only a file of settings can take them away. */
const WITHOUT_HOOKS = ['AptCli::Hooks', 'APT::Install::Pre-Invoke', 'APT::Install::Post-Invoke-Success']
  .map((hook) => `#clear ${hook};`)
  .join('\n');

/** Each goes by the package lists that the server has. Only apk may refresh them by itself. */
const SIMULATORS = {
  apt: `echo ${quote(WITHOUT_HOOKS)} | ${TIMEOUT} apt-get --simulate -c /dev/stdin -o Dir::Log::Planner=`,
  dnf: `${TIMEOUT} ${DNF} --assumeno --cacheonly`,
  apk: `${TIMEOUT} apk --simulate`,
};

export const simulator = (manager: ManagerName, words: string[]) =>
  `${SIMULATORS[manager]} ${words.map(quote).join(' ')}`;

/** `command` is shell text that ends within the time limit, and prints as the manager's simulation does. */
export async function simulate(runner: ScriptRunner, manager: ManagerName, command: string, cwd = '/') {
  const { stdout } = await runner.run(
    `{ cd ${quote(cwd)} && ${command}; printf '\\nexit %s' $?; } 2>&1 | head -c ${OUTPUT_BYTES}`,
  );
  const [, output = '', code = 2] = /^(.*)\nexit (\d+)$/s.exec(stdout.toString()) ?? [];
  return readSimulation(manager, output, Number(code));
}
