/** Turns a package command into its simulation. Only the words listed here get through, since an option can run a hook. */
import { quote } from '../../../platform/shell/quote.ts';
import type { ManagerName } from './packages.ts';
import { simulator, TIMEOUT } from './simulation.ts';

interface Grammar {
  manager: ManagerName;
  verbs: RegExp;
  /** The verbs that only fetch the lists of packages. */
  refresh: RegExp;
  /** Options that bear on the result, and are passed on. */
  passed: RegExp;
  /** Options that do not. */
  dropped: RegExp;
  /** Options whose value is the next word. The patterns above see the two joined by "=". */
  valued: RegExp;
}

const APT: Grammar = {
  manager: 'apt',
  verbs: /^(install|reinstall|remove|purge|upgrade|dist-upgrade|full-upgrade|autoremove|autopurge)$/,
  refresh: /^update$/,
  passed:
    /^(-f|--(fix-broken|purge|auto-?remove|reinstall|only-upgrade|no-upgrade|no-remove|with-new-pkgs|(no-)?install-(recommends|suggests)|allow-(downgrades|change-held-packages))|(-t|--target-release)=\w[\w.-]*)$/,
  dropped:
    /^(-[yqV]+|--(yes|assume-yes|quiet)|(-q|--quiet)=\d|(-o=?|--option=)(Dpkg::Options::=--force-conf(old|def|new|miss)|Dpkg::Use-Pty=\w+|DPkg::Lock::Timeout=-?\d+))$/i,
  valued: /^(-o|--option|-t|--target-release)$/,
};

const DNF: Grammar = {
  manager: 'dnf',
  verbs: /^(install|reinstall|remove|erase|upgrade|update|downgrade|distro-sync|autoremove)$/,
  refresh: /^makecache$/,
  passed:
    /^--(allowerasing|(no)?best|skip-broken|security|noautoremove|(enablerepo|disablerepo|exclude)=[\w*][\w*,.-]*|setopt=install_weak_deps=\w+)$/,
  dropped: /^(-[yq]+|--(assumeyes|quiet|refresh|nodocs))$/,
  valued: /^--(enablerepo|disablerepo|exclude|setopt)$/,
};

const APK: Grammar = {
  manager: 'apk',
  verbs: /^(add|del|upgrade)$/,
  refresh: /^update$/,
  passed: /^(-[ual]|--(upgrade|available|latest|purge|rdepends))$/,
  dropped: /^(-[qU]|--(quiet|no-cache|update|update-cache|no-progress))$/,
  valued: /^$/,
};

const GRAMMARS = new Map(Object.entries({ apt: APT, 'apt-get': APT, dnf: DNF, yum: DNF, apk: APK }));

/** A name, perhaps with a version or a pattern, or a file on the server. Never an address. */
const isOperand = (word: string) =>
  !/:\//.test(word) && (/^[\w@][\w.+:~=/@*-]*$/.test(word) || /^\.{0,2}\/.*\.(deb|rpm|apk)$/.test(word));

/** `dpkg -i` resolves nothing, so the files' own names and versions are the whole answer. */
const DPKG_INSTALL = `for file; do
  about=$(dpkg-deb --show --showformat '\${Package} \${Version}' "$file") || exit
  old=$(dpkg-query -W -f '\${db:Status-Status} [\${Version}]' -- "\${about% *}" 2>/dev/null)
  case $old in installed*) old=" \${old##* }" ;; *) old= ;; esac
  echo "Inst \${about% *}$old (\${about#* } file)"
done`;

export type PackageCommand = 'refresh' | { manager: ManagerName; simulation: string };

function dpkgInstall([option = '', ...files]: string[]): PackageCommand | undefined {
  const isInstall = /^(-i|--install)$/.test(option) && files.length > 0;
  if (!isInstall || !files.every((file) => /^[^-].*\.deb$/.test(file))) return undefined;
  return {
    manager: 'apt',
    simulation: `${TIMEOUT} sh -c ${[DPKG_INSTALL, 'sh', ...files].map(quote).join(' ')}`,
  };
}

/** Undefined for another program, and for any word that is not known to be harmless. */
export function packageCommand([path = '', ...rest]: string[]): PackageCommand | undefined {
  const program = path.replace(/^(\/usr)?\/s?bin\//, '');
  if (program === 'dpkg') return dpkgInstall(rest);
  const grammar = GRAMMARS.get(program);
  if (!grammar) return undefined;
  const options: string[] = [];
  const operands: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const value = grammar.valued.test(word) ? rest.splice(0, 1) : [];
    const joined = [word, ...value].join('=');
    if (grammar.passed.test(joined)) options.push(joined);
    else if (isOperand(word)) operands.push(word);
    else if (!grammar.dropped.test(joined)) return undefined;
  }
  const [verb = '', ...names] = operands;
  if (grammar.refresh.test(verb)) return 'refresh';
  if (!grammar.verbs.test(verb)) return undefined;
  // Unlike apt-get, apt lets an upgrade install new packages.
  if (program === 'apt' && verb === 'upgrade') options.push('--with-new-pkgs');
  return { manager: grammar.manager, simulation: simulator(grammar.manager, [verb, ...options, ...names]) };
}
