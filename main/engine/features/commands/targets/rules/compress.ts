/** gzip and its kin replace a file with a packed or an unpacked one. They differ in the files that they refuse. */
import { filtered, printerOf, TIMED, UNKNOWN_CONTENT, type Content } from '../content.ts';
import { cannotFollow, FAILURE, unlessPending } from '../errors.ts';
import type { Rule, Step } from '../rule.ts';
import type { Entry, Location } from '../tree.ts';
import { variantOf } from './variant.ts';

interface Compressor {
  /** The program that packs, the one that unpacks, and the one that prints. */
  programs: [string, string, string];
  options: string;
  help: RegExp;
  variables: string;
  suffix: string;
  /** Stands for `.tar` and the suffix. */
  tarSuffix: string;
  /** Names that it does not pack again. */
  packed?: RegExp;
  /** Without `-f`, it refuses a file with one of these bits in its mode. */
  refusedModes: number;
  takesHardLinks?: true;
  keepsInput?: true;
}

const COMPRESSORS: Compressor[] = [
  {
    programs: ['gzip', 'gunzip', 'zcat'],
    options: '-rn --recursive --no-name --fast --best',
    help: /bug-gzip@gnu/,
    variables: 'GZIP',
    suffix: '.gz',
    tarSuffix: '.tgz',
    packed: /.([.-]g?z|_z|\.t[ag]z)$/is,
    refusedModes: 0o7000,
  },
  {
    programs: ['bzip2', 'bunzip2', 'bzcat'],
    options: '--fast --best',
    help: /block-sorting/,
    variables: 'BZIP BZIP2',
    suffix: '.bz2',
    tarSuffix: '.tbz2',
    packed: /\.t?bz2?$/,
    refusedModes: 0,
  },
  {
    programs: ['xz', 'unxz', 'xzcat'],
    options: '-0e -T= --threads= --fast --best',
    help: /\.xz format/,
    variables: 'XZ_OPT XZ_DEFAULTS',
    suffix: '.xz',
    tarSuffix: '.txz',
    packed: /.\.t?xz$/s,
    refusedModes: 0o7000,
  },
  {
    programs: ['zstd', 'unzstd', 'zstdcat'],
    options: '-0r -T? --rm',
    help: /zstd/,
    variables: '',
    suffix: '.zst',
    tarSuffix: '.tzst',
    refusedModes: 0,
    takesHardLinks: true,
    keepsInput: true,
  },
];

const SHARED_OPTIONS = '-cdfkqv123456789 --stdout --decompress --force --keep --quiet --verbose';
const BUSYBOX_OPTIONS = /^-[cdfk1-9]$/;

/** Unpacking is tried out up to these sizes. Beyond them, a damaged file shows only when the command runs. */
const TRIED = { files: 50, bytes: 8 * 1024 * 1024 };

class Compression {
  readonly #step: Step;
  readonly #kind: Compressor;
  readonly #isBusyBox: boolean;
  readonly #unpacks: boolean;
  readonly #isForced: boolean;
  readonly #isRecursive: boolean;
  #tried = 0;

  constructor(step: Step, kind: Compressor) {
    this.#step = step;
    this.#kind = kind;
    this.#isBusyBox = variantOf(step, kind.help, kind.variables) === 'busybox';
    this.#unpacks = step.program !== kind.programs[0] || step.has('-d --decompress');
    this.#isForced = step.has('-f --force');
    this.#isRecursive = step.has('-r --recursive');
    const lacksOption = step.options.some(({ name }) => !BUSYBOX_OPTIONS.test(name));
    if (this.#isBusyBox && (lacksOption || (step.program === 'xz' && !this.#unpacks)))
      throw step.unknown("BusyBox's version may not be able to do this");
  }

  apply(): void {
    const { fs, operands, program, has, input, print, unknown } = this.#step;
    const prints = program === this.#kind.programs[2] || has('-c --stdout');
    if (operands.includes('-') || (prints && this.#isRecursive)) throw unknown();
    if (operands.length === 0) {
      print(this.#converted(input(), 'its input'));
      return;
    }
    fs.each(operands, (path) => {
      const at = fs.find(path, false);
      // gunzip tries the name with each of its suffixes.
      if (!at && this.#unpacks && !path.endsWith(this.#kind.suffix)) throw unknown(`${path} does not exist`);
      if (!at) throw FAILURE;
      if (!prints) {
        this.#visit(at);
        return;
      }
      if (at.entry?.type === 'link' && this.#kind.keepsInput) throw cannotFollow(at.path, 'it is a link');
      print(this.#converted(fs.read(fs.locate(path, true)), at.path));
    });
  }

  #converted(content: Content, path: string): Content {
    if (!this.#unpacks) return UNKNOWN_CONTENT;
    const result = filtered(content, `${TIMED} ${this.#kind.programs[0]} -dc`);
    const printer = printerOf(result);
    if (printer === undefined) throw cannotFollow(path, 'what it will hold is not known');
    if (this.#tried++ >= TRIED.files || (content.size ?? 0) > TRIED.bytes) {
      this.#step.shouldSucceed();
      return result;
    }
    if (content.size === 0 || this.#step.run(`${printer} >/dev/null`).code !== 0)
      throw cannotFollow(path, 'a trial of unpacking it failed');
    return result;
  }

  #visit(at: Location): void {
    const { fs } = this.#step;
    if (at.entry?.type === 'folder' && this.#isRecursive) {
      fs.refuseMountPoint(at);
      fs.each(fs.names(at, true), (name) => this.#visit(fs.child(at, name)));
      return;
    }
    const isLink = at.entry?.type === 'link';
    if (isLink && this.#isRecursive && (this.#isForced || this.#kind.keepsInput))
      throw cannotFollow(at.path, 'it is a link');
    if (isLink && !this.#isBusyBox && !this.#isForced) this.#refuse(at);
    const source = isLink ? fs.locate(at.path, true) : at;
    if (source.entry?.type === 'folder' && this.#isBusyBox) throw cannotFollow(at.path, 'it is a folder');
    const content = fs.read(source);
    const entry = source.entry as Entry;
    if (!this.#isBusyBox && this.#isRefused(entry)) this.#refuse(at);
    const name = this.#targetName(at);
    if (name === undefined) {
      this.#step.mayFail();
      return;
    }
    this.#replace(at, entry, content, fs.child(at.parent, name));
  }

  #isRefused({ mode, links }: Entry): boolean {
    const { programs, refusedModes, takesHardLinks } = this.#kind;
    if (this.#isForced) return programs[0] === 'gzip' && (mode & 0o6000) !== 0;
    return (mode & refusedModes) !== 0 || (links > 1 && !takesHardLinks);
  }

  #refuse(at: Location): never {
    if (this.#kind.programs[0] === 'xz' && this.#step.has('-k --keep'))
      throw cannotFollow(at.path, 'only some versions of xz take such a file');
    // With -q, some of these refusals are no error.
    if (this.#step.has('-q --quiet') && this.#kind.programs[0] === 'gzip') throw this.#step.unknown();
    throw FAILURE;
  }

  /** Undefined where the file is passed over. */
  #targetName({ name, path }: Location): string | undefined {
    const { programs, suffix, tarSuffix, packed } = this.#kind;
    if (!this.#unpacks) {
      const packsAgain = this.#isBusyBox || (this.#isForced && programs[0] === 'gzip');
      return packed?.test(name) && !packsAgain ? undefined : name + suffix;
    }
    if (name.endsWith(suffix) && name !== suffix) return name.slice(0, -suffix.length);
    if (name.endsWith(tarSuffix) && name !== tarSuffix && (!this.#isBusyBox || programs[0] === 'gzip'))
      return `${name.slice(0, -tarSuffix.length)}.tar`;
    if (programs[0] === 'gzip' && !packed?.test(name)) return undefined;
    throw cannotFollow(path, `its name does not end in ${suffix}`);
  }

  #replace(at: Location, { mode, uid, gid, mtime }: Entry, content: Content, target: Location): void {
    const { fs, has, options, input, mayFail } = this.#step;
    const result = this.#converted(content, at.path);
    if (target.entry && target.entry.type !== 'file')
      throw cannotFollow(target.path, 'it is not a plain file');
    if (target.entry && !this.#isForced) {
      // zstd asks, and takes the answer from its input.
      if (this.#kind.keepsInput && input().size !== 0) throw cannotFollow(target.path, 'it exists already');
      throw FAILURE;
    }
    if (target.entry) fs.remove(target);
    fs.write(target, result, { mode });
    if (!this.#isBusyBox) {
      if (fs.account.uid === 0) fs.setAttributes(target, { uid, gid });
      else if (fs.account.groups.includes(gid)) fs.setAttributes(target, { gid });
      else mayFail();
      fs.setAttributes(target, { mode: mode & 0o777, mtime: mtime ?? 'now' });
    }
    const last = options.findLast(({ name }) => ['-k', '--keep', '--rm'].includes(name));
    if (this.#kind.keepsInput ? last?.name === '--rm' : !has('-k --keep')) fs.remove(at);
  }
}

export const COMPRESS_RULES: Rule[] = COMPRESSORS.map((kind) => ({
  programs: kind.programs.join(' '),
  options: `${SHARED_OPTIONS} ${kind.options}`,
  apply(step) {
    for (const path of step.operands) unlessPending(() => step.fs.find(path, false));
    new Compression(step, kind).apply();
  },
}));
