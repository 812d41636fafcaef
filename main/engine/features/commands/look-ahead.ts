/** Decides, before an inspection runs, what it may show of the files that it would read. */
import { setImmediate } from 'node:timers/promises';
import { hazard, type Hazard } from '../../../contract/hazards.ts';
import type { Masker } from '../../core/jobs/masker.ts';
import type { JobContext } from '../../core/pipeline/tool.ts';
import { maskText } from '../../platform/output/index.ts';
import {
  isUnsafeToOpen,
  listed,
  secretTest,
  type Inspection,
  type Reader,
  type Remedy,
} from '../../platform/policy/index.ts';
import { printBytes } from '../../platform/shell/quote.ts';
import {
  FILE_BYTES,
  listFiles,
  MOST_FILES,
  readStarts,
  sampleLines,
  type ListedFile,
} from './look-ahead-files.ts';

/** The command to run and what its result should say, or why the owner must be asked. */
export type LookAhead = { script: string; note: string | undefined } | { hazards: Hazard[] };

type Context = JobContext & { masker: Masker };

/** A log is masked line by line like any output. Counting its fields must work whatever it holds. */
const LOG = /^\/var\/log\/|[._-]log([.-][\d.-]+)?$|\/logs?\/[^/.]+$|\.(out|err)$/;
const SOURCE_CODE =
  /\.(php|phtml|[cm]?[jt]sx?|vue|py|rb|go|rs|java|[ch]|cpp|s?css|html?|twig|svg|map|md|po)$/;
const SETTINGS = /conf|setting|secret|credential|database|connect|\b(db|env|local|prod)/i;
const MADE_BY_KERNEL = /^\/(proc|sys)\//;
const MOST_CODE_FILES = 200;
const MOST_OTHER_FILES = 3000;
/** The list of names is one variable on the server. */
const LEFT_OUT_BYTES = 100_000;

const isCode = ({ path }: ListedFile) =>
  SOURCE_CODE.test(path) && !SETTINGS.test(path.split('/').slice(-2).join('/'));
const mayHoldSettings = ({ isRegular, path }: ListedFile) =>
  isRegular && !MADE_BY_KERNEL.test(path) && !LOG.test(path);
/** Devices that the command names outright were judged from its text. */
const isHiddenDevice = ({ asked, path, isRegular }: ListedFile) =>
  (isUnsafeToOpen(path) && !isUnsafeToOpen(asked)) || (!isRegular && !/^\/(dev|proc)\//.test(path));

interface Examined {
  /** Undefined when the file holds no secret. */
  masked?: string;
  /** Masking finds each of its secrets in a line that stands alone. */
  isMaskedByLine: boolean;
  /** All of it was searched for secrets. */
  isWhole: boolean;
}

/** Teaches the masker a file's secrets. */
function examine({ masker, server }: Context, path: string, bytes: Buffer): Examined {
  const [text, isWhole] = [bytes.toString(), bytes.length <= FILE_BYTES];
  if (bytes.includes(0)) return { isMaskedByLine: true, isWhole: false };
  if (!masker.learn(server.id, text, path)) return { isMaskedByLine: true, isWhole };
  const mask = (some: string) => masker.maskFile(server.id, some).text;
  const masked = mask(text);
  const kept = new Set(masked.split('\n'));
  const changed = text.split('\n').filter((line) => !kept.has(line));
  return { masked, isMaskedByLine: changed.every((line) => mask(line) !== line), isWhole };
}

/** Reads the files that are likeliest to hold secrets first, since there may be more than can be read. */
async function examineAll(context: Context, files: ListedFile[]): Promise<Map<string, Examined>> {
  const distinct = [...new Map(files.map((file) => [file.path, file])).values()];
  const chosen = [
    ...distinct.filter((file) => !isCode(file)).slice(0, MOST_OTHER_FILES),
    ...distinct.filter(isCode).slice(0, MOST_CODE_FILES),
  ];
  const examined = new Map<string, Examined>();
  for (const [{ path }, bytes] of await readStarts(context, chosen)) {
    examined.set(path, examine(context, path, bytes));
    await setImmediate();
  }
  return examined;
}

export async function lookAhead(
  context: Context,
  inspection: Inspection,
  cwd: string | undefined,
): Promise<LookAhead> {
  const listings = await listFiles(context, inspection.readers, cwd);
  const isSecret = secretTest(context.judge.patterns.secretPaths);
  const isSecretByName = ({ asked, path }: ListedFile) => isSecret(asked, {}) || isSecret(path, {});
  const examined = await examineAll(
    context,
    listings.flatMap(({ reader, files }) => {
      // Whole lines of code are left to masking, so that an everyday search stays quick.
      const skipsCode = !reader.reshaped && files.length > 1;
      const settings = files.filter(
        (file) => mayHoldSettings(file) && (isSecretByName(file) || !(skipsCode && isCode(file))),
      );
      return [...settings.filter(isSecretByName), ...settings];
    }),
  );

  function wouldLeak(file: ListedFile, { reshaped }: Reader): boolean {
    if (isSecretByName(file)) return true;
    if (!mayHoldSettings(file)) return false;
    const found = examined.get(file.path);
    if (!found) return reshaped && !isCode(file);
    return found.masked !== undefined && (reshaped || !found.isMaskedByLine);
  }

  const remedies = new Map<Reader, Remedy>();
  const hazards: Hazard[] = [];
  const [leftOut, copied] = [new Set<string>(), new Set<string>()];
  const unsearched = new Set<ListedFile>();
  for (const { reader, folder, files, isComplete } of listings) {
    const remedy: Remedy = { folder: printBytes(folder) };
    remedies.set(reader, remedy);
    const isUnsafe = (file: ListedFile) => !reader.inRepository && isHiddenDevice(file);
    const held = files.filter((file) => wouldLeak(file, reader) || isUnsafe(file));
    for (const file of reader.cutsLines ? files : []) {
      const isShown =
        file.isRegular && !MADE_BY_KERNEL.test(file.path) && !wouldLeak(file, reader) && !isUnsafe(file);
      if (isShown && !examined.get(file.path)?.isWhole) unsearched.add(file);
    }
    const names = Buffer.concat(held.flatMap(({ name }) => [name, Buffer.from('\n')]));
    const [first] = held;
    const { masked, isWhole } = (first && examined.get(first.path)) ?? {};
    if (!isComplete)
      hazards.push(
        hazard('unchecked', 'files', `Reads over ${MOST_FILES} files, too many to check them for secrets.`),
      );
    else if (!first) continue;
    else if (reader.accepts === 'fewer_files' && names.length <= LEFT_OUT_BYTES) {
      remedy.leftOut = printBytes(names);
      for (const { asked, name } of held) leftOut.add(reader.inRepository ? name.toString() : asked);
    } else if (
      reader.accepts === 'masked_copy' &&
      masked !== undefined &&
      isWhole &&
      !isSecretByName(first)
    ) {
      remedy.copy = printBytes(Buffer.from(masked));
      copied.add(first.asked);
    } else {
      for (const file of held.slice(0, 10)) {
        const subject = file.asked === file.path ? file.path : `${file.asked} leads to ${file.path}, which`;
        hazards.push(
          isUnsafe(file)
            ? hazard('device', file.path, `${subject} is a device, a pipe or a socket.`)
            : hazard('secret_file', file.path, `${subject} holds secrets.`),
        );
      }
    }
  }
  if (hazards.length > 0) return { hazards };
  const script = inspection.source(remedies);
  // A secret that is known beforehand is still masked once a pipeline has taken it out of its line.
  const sample = await sampleLines(context, inspection.uncutSources(remedies), [...unsearched], cwd);
  maskText(sample, [], context.masker.recall(context.server.id, script));
  const notes = [
    leftOut.size > 0 &&
      `Left out, because they may hold secrets or are devices: ${listed([...leftOut], '', 20)}. To see one, use remote_read.`,
    copied.size > 0 &&
      `The command was given a copy of ${listed([...copied])} with its secrets masked. Do not write that output back.`,
  ];
  return { script, note: notes.filter(Boolean).join(' ') || undefined };
}
