/** BusyBox's listing shows no modes or links, so the zip file's own directory is read, and checked against the listing. */
import { quote } from '../../../../platform/shell/quote.ts';
import { TIMED, UNKNOWN_CONTENT } from '../content.ts';
import { cannotFollow, FAILURE, unlessPending } from '../errors.ts';
import type { Rule, Step } from '../rule.ts';
import type { Location } from '../tree.ts';
import { comparisonBudget, extract, type Member } from './extract.ts';
import { variantOf } from './variant.ts';

interface ZipMember extends Member {
  size: number;
  /** Only an archive from a Unix system has these. */
  mode: number | undefined;
  mtime: number | undefined;
}

const TAIL_BYTES = 128 * 1024;
const [END_RECORD, ENTRY_RECORD] = [Buffer.from('PK\x05\x06'), 0x02014b50];
const [UNIX, TIME_FIELD] = [3, 0x5455];

/** unzip respells other names, by rules that depend on its version and on the language settings. */
const isPlainName = (name: string) => /^[ -~]+$/.test(name) && !/\\|;\d*$/.test(name);

function timeIn(fields: Buffer): number | undefined {
  for (let at = 0; at + 9 <= fields.length; at += 4 + fields.readUInt16LE(at + 2))
    if (fields.readUInt16LE(at) === TIME_FIELD && fields.readUInt8(at + 4) & 1)
      return fields.readUInt32LE(at + 5);
  return undefined;
}

/** Undefined unless all is whole, has no password, and is packed in a way that every unzip reads. */
function readDirectory(bytes: Buffer, count: number): ZipMember[] | undefined {
  const members: ZipMember[] = [];
  for (let at = 0; members.length < count;) {
    if (at + 46 > bytes.length || bytes.readUInt32LE(at) !== ENTRY_RECORD) return undefined;
    const short = (offset: number) => bytes.readUInt16LE(at + offset);
    const size = bytes.readUInt32LE(at + 24);
    if (short(8) & 1 || ![0, 8].includes(short(10)) || size === 0xffffffff) return undefined;
    const nameEnd = at + 46 + short(28);
    const name = bytes.toString('latin1', at + 46, nameEnd);
    const mode = (short(4) >> 8 === UNIX && short(40)) || undefined;
    const type = name.endsWith('/') ? 'folder' : (mode ?? 0) >> 12 === 0o12 ? 'link' : 'file';
    members.push({ name, type, size, mode, mtime: timeIn(bytes.subarray(nameEnd, nameEnd + short(30))) });
    at = nameEnd + short(30) + short(32);
  }
  return members;
}

function listZip(step: Step, file: string): ZipMember[] {
  const tail = (bytes: number) => step.run(`${TIMED} tail -c ${bytes} ${quote(file)}`).stdout;
  const list = () => step.run(`${TIMED} unzip -l ${quote(file)}`);
  unlessPending(list);
  let bytes = tail(TAIL_BYTES);
  const end = bytes.subarray(bytes.lastIndexOf(END_RECORD));
  if (end.length < 22) throw step.unknown('the archive could not be listed');
  const needed = end.length + end.readUInt32LE(12);
  if (needed > bytes.length) bytes = tail(needed);
  const members = readDirectory(bytes.subarray(-needed), end.readUInt16LE(10));
  if (members?.some(({ name }) => !isPlainName(name)))
    throw step.unknown('the archive holds an unusual name');
  const { code, stdout } = list();
  const names = [...stdout.toString().matchAll(/^ *\d+ +[\d-]+ \d\d:\d\d {3}(.*)$/gm)].map(
    ([, name]) => name,
  );
  if (
    code !== 0 ||
    names.length !== members?.length ||
    members.some(({ name }, index) => name !== names[index])
  )
    throw step.unknown('the archive could not be listed');
  return members;
}

function apply(step: Step): void {
  const { fs, operands, has, values, unknown } = step;
  const [path = '', ...patterns] = operands;
  const [destination = '.', ...more] = values('-d');
  if (patterns.length + more.length > 0 || /[*?[]/.test(path) || (has('-o') && has('-n'))) throw unknown();
  const archive = unlessPending(() => fs.find(path, true));
  unlessPending(() => fs.find(destination, true));
  const isBusyBox = variantOf(step, /Info-ZIP/, 'UNZIP UNZIPOPT') === 'busybox';
  if (!(archive ?? fs.find(path, true))) throw unknown(`${path} does not exist`);
  const { file, size } = fs.read(fs.locate(path, true));
  if (file === undefined || /[*?[]/.test(file))
    throw unknown('the archive is only made when the command runs');
  const members = listZip(step, file);
  step.print(UNKNOWN_CONTENT);

  const folder = fs.locate(destination, true);
  if (!folder.entry) fs.makeFolder(folder);
  const mayRead = comparisonBudget(size);
  const made: [Location, number][] = [];
  const passedOver: Location[] = [];
  extract(step, folder, members, ({ name, type, size, mode, mtime }, at) => {
    if (type === 'folder') {
      if (at.entry) return;
      fs.makeFolder(at, isBusyBox ? mode : undefined);
      if (!isBusyBox && mode) made.unshift([at, mode & 0o777]);
      return;
    }
    if (at.entry && isBusyBox && (at.entry.type !== 'file' || type !== 'file' || !has('-o -n')))
      throw cannotFollow(at.path, "it exists already, and BusyBox's unzip may stop there");
    if (at.entry && !has('-o')) return void passedOver.push(at);
    const isRead = !/[*?[]|^-/.test(name) && mayRead(at);
    const content = { size, ...(isRead && { script: `${TIMED} unzip -p ${quote(file)} ${quote(name)}` }) };
    // BusyBox writes into the file that is there.
    if (at.entry && !isBusyBox) fs.remove(at);
    if (type === 'link') {
      fs.makeLink(at, content);
      return;
    }
    fs.write(at, content, { mode: (mode ?? 0o666) & 0o777 });
    if (!isBusyBox) fs.setAttributes(at, { mode: mode && mode & 0o777, mtime: mtime ?? 'now' });
  });
  for (const [at, mode] of made) fs.setAttributes(at, { mode });
  if (passedOver.length === 0 || has('-n')) return;
  // It asks whether to replace a file, and takes the end of its input for "none".
  if (step.input().size !== 0) throw unknown('it asks which files to replace');
  throw FAILURE;
}

export const UNZIP_RULE: Rule = { programs: 'unzip', options: '-onq -d=', apply };
