/** Plans how to take back a change of packages, as far as the manager's simulation shows that to be safe. */
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import {
  stepOf,
  type Installed,
  type ManagerName,
  type PackageChange,
  type PackageList,
} from './packages.ts';
import { DNF, simulate, simulator, type Simulation } from './simulation.ts';
import { firstFew, type PackageStep } from './wording.ts';

const words = (all: string[]) => all.map(quote).join(' ');
const namesOf = (all: { name: string }[]) => firstFew([...new Set(all.map(({ name }) => name))]);

interface Manager {
  /** How the manager is told of an installed package, and of the version that it had before. */
  installed(one: Installed): string;
  earlier(one: Installed): string;
  simulatedRemoval: string[];
  /** Unlike `apt-get remove` and `dnf remove`, it refuses to take along a package that has come since the plan. */
  remove: string;
  /** `added` are the packages that may go in the same transaction. */
  installWords(earlier: string[], added: string[]): string[];
  install(words: string): string;
}

const rpmName = ({ name, arch, version }: Installed) => `${name}-${version}.${arch}`;

const MANAGERS: Record<ManagerName, Manager> = {
  apt: {
    installed: ({ name, arch }) => `${name}:${arch}`,
    earlier: ({ name, arch, version }) => `${name}${arch === 'all' ? '' : `:${arch}`}=${version}`,
    simulatedRemoval: ['remove', '-o', 'APT::Get::AutomaticRemove=false'],
    remove: 'DEBIAN_FRONTEND=noninteractive dpkg --remove',
    installWords: (earlier, added) => [
      ...['install', '--allow-downgrades', '--no-install-recommends'],
      ...['-o', 'APT::Get::AutomaticRemove=false', '-o', 'APT::Get::Purge=false'],
      ...(added.length === 0 ? ['--no-remove'] : []),
      ...earlier,
      ...added.map((name) => `${name}-`),
    ],
    install: (text) => `DEBIAN_FRONTEND=noninteractive apt-get -y -o Dpkg::Options::=--force-confold ${text}`,
  },
  dnf: {
    installed: rpmName,
    earlier: rpmName,
    simulatedRemoval: ['remove', '--setopt=clean_requirements_on_remove=False'],
    remove: 'rpm -e',
    installWords: (earlier) => ['install', '--setopt=install_weak_deps=False', ...earlier],
    install: (text) => `${DNF} -y ${text}`,
  },
  apk: {
    installed: ({ name }) => name,
    earlier: ({ name, version }) => `${name}=${version}`,
    simulatedRemoval: ['del'],
    remove: 'apk del',
    installWords: (earlier) => ['add', ...earlier],
    // apk would hold the packages at these versions from then on.
    install: (text) =>
      `world=$(cat /etc/apk/world) && apk ${text} && printf '%s\\n' "$world" >/etc/apk/world`,
  },
};

/** dpkg refuses all work while one of its overrides names an account or a group that no longer exists. */
const DROP_OVERRIDES = `[ ! -f /var/lib/dpkg/statoverride ] || while read -r owner group mode path; do
  case $owner$group in *'#'*) continue ;; esac
  getent passwd "$owner" >/dev/null && getent group "$group" >/dev/null || dpkg-statoverride --remove "$path"
done </var/lib/dpkg/statoverride`;

/**
 * dpkg, ucf and Debian's helper for systemd take the missing settings of a removed package for deleted on purpose,
 * and would leave them out of the next installation. A purge ends that. It runs without the package's own script,
 * which may delete data.
 */
const forgetSettings = (packages: string[]) => `for package in ${words(packages)}; do
  [ "$(dpkg-query -W -f '\${db:Status-Status}' "$package" 2>/dev/null)" = config-files ] || continue
  dpkg-query -L "$package" | { while read -r path; do [ ! -f "$path" ] || exit; done; } || continue
  [ ! -f /var/lib/ucf/registry ] || while read -r owner path; do
    [ "$owner" != "\${package%:*}" ] || [ -e "$path" ] || { ucf --purge "$path"; ucfr --purge "$owner" "$path"; } </dev/null
  done </var/lib/ucf/registry
  for script in "/var/lib/dpkg/info/$package.postrm" "/var/lib/dpkg/info/\${package%:*}.postrm"; do
    [ -f "$script" ] || continue
    for unit in $(sed -n 's/^[[:space:]]*deb-systemd-helper purge \\([^>|]*\\).*/\\1/p' "$script" | tr -d "'"); do
      for verb in purge unmask; do DPKG_MAINTSCRIPT_PACKAGE=$package deb-systemd-helper $verb "$unit"; done
    done
    rm -f "$script"
  done
  dpkg --purge "$package"
done`;

/** Of the versions from before, those that the server's sources still offer. Only apt can tell this cheaply. */
async function onOffer(runner: ScriptRunner, manager: ManagerName, wanted: PackageChange[]) {
  if (manager !== 'apt' || wanted.length === 0) return wanted;
  const { stdout } = await runner.run(
    `timeout 20 apt-cache madison ${words(wanted.map(({ name }) => name))}`,
  );
  const rows = stdout.toString().matchAll(/^ *([^\s:]+)\S* \| +(\S+) \| .* Packages$/gm);
  const offered = new Set([...rows].map(([, name = '', version = '']) => `${name} ${version}`));
  return wanted.filter(({ name, before }) => offered.has(`${name} ${before ?? ''}`));
}

/** The steps of a simulation that keeps to the packages given, or else why it cannot be used. */
function within(simulation: Simulation, removable: PackageChange[], installable: PackageChange[]) {
  if ('failure' in simulation) return { steps: [], why: `the package manager says "${simulation.failure}"` };
  const others = simulation.steps.filter(
    ({ action, name }) => !(action === 'remove' ? removable : installable).some((one) => one.name === name),
  );
  if (others.length > 0) return { steps: [], why: `that would also remove or change ${namesOf(others)}` };
  return { steps: simulation.steps, why: 'other packages depend on that' };
}

/** The running kernel may be the one that the change added. */
const isKernel = ({ name }: PackageChange) =>
  /^(linux-(image|modules)-\d|kernel(-core|-modules.*)?$)/.test(name);

export async function planPackageUndo(runner: ScriptRunner, now: PackageList, changes: PackageChange[]) {
  const manager = MANAGERS[now.manager];
  const versionsOf = ({ name, arch }: PackageChange) =>
    now.installed.filter((one) => one.name === name && one.arch === arch).map(({ version }) => version);
  const isAt = (one: PackageChange, version: string | null) =>
    version === null ? versionsOf(one).length === 0 : versionsOf(one).includes(version);
  const open = changes.filter((one) => !isAt(one, one.before) && !isKernel(one));
  const kernels = changes.filter((one) => !isAt(one, one.before) && isKernel(one));
  const changedSince = open.filter((one) => one.before !== null && !isAt(one, one.after));
  // An added package goes even if it has had an update since.
  const added = open
    .filter((one) => one.before === null)
    .map((one) => (isAt(one, one.after) ? one : { ...one, after: versionsOf(one)[0] ?? null }));
  const replaced = open.filter((one) => one.before !== null && isAt(one, one.after));
  const offered = await onOffer(runner, now.manager, replaced);

  const ask = async (isNeeded: boolean, all: string[]): Promise<Simulation> =>
    isNeeded ? simulate(runner, now.manager, simulator(now.manager, all)) : { steps: [] };
  const asInstalled = (some: PackageChange[]) =>
    some.map((one) => manager.installed({ ...one, version: one.after ?? '' }));
  const addedNames = asInstalled(added);
  const removal = within(
    await ask(added.length > 0, [...manager.simulatedRemoval, ...addedNames]),
    added,
    [],
  );
  const earlier = offered.map((one) => manager.earlier({ ...one, version: one.before ?? '' }));
  const installing = (alsoRemoved: string[]) => manager.installWords(earlier, alsoRemoved);
  const installation = within(await ask(offered.length > 0, installing(addedNames)), added, offered);

  const isIn = (steps: PackageStep[]) => (one: PackageChange) => steps.some(({ name }) => name === one.name);
  const removedFirst = added.filter(isIn(removal.steps));
  const done = [...added, ...offered].filter(isIn([...removal.steps, ...installation.steps]));
  const left = (some: PackageChange[]) => some.filter((one) => !done.includes(one));
  const fresh = done.filter((one) => one.before === null && !one.hadSettings);
  const say = (some: PackageChange[], sentence: string) =>
    some.length > 0 ? `${sentence}: ${namesOf(some)}.` : [];
  return {
    steps: done.map(({ name, before, after }) => stepOf(name, after, before)),
    /** The packages that are not put back, although their files in /etc are. */
    isPartial: kernels.length + changedSince.length + left([...added, ...replaced]).length > 0,
    /** The added packages that cannot go. */
    staying: left(added).map(({ name }) => name),
    stays: [
      say(kernels, 'Kernels are left as they are'),
      say(changedSince, 'These packages have changed again since, and are left as they are'),
      say(left(added), `These packages stay installed, because ${removal.why}`),
      say(
        left(replaced).filter((one) => !offered.includes(one)),
        'The earlier version of these packages is no longer on offer',
      ),
      say(left(offered), `These packages are not put back, because ${installation.why}`),
    ].flat(),
    beforeFiles: removedFirst.length > 0 ? [`${manager.remove} ${words(asInstalled(removedFirst))}`] : [],
    afterFiles: [
      now.manager === 'apt' && DROP_OVERRIDES,
      installation.steps.length > 0 &&
        manager.install(words(installing(removedFirst.length > 0 ? [] : addedNames))),
      now.manager === 'apt' && fresh.length > 0 && forgetSettings(asInstalled(fresh)),
    ].filter((text) => text !== false),
  };
}
