/** The crontabs that every cron accepts. Most refuse a whole crontab for one bad line, and they differ in what is bad. */
const MAX_LINE = 990;

const FIELDS: { from: number; to: number; names?: string }[] = [
  { from: 0, to: 59 },
  { from: 0, to: 23 },
  { from: 1, to: 31 },
  { from: 1, to: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec' },
  { from: 0, to: 7, names: 'sun mon tue wed thu fri sat' },
];

const BLANK_OR_COMMENT = /^[ \t]*(#|$)/;
const VARIABLE = /^[ \t]*[A-Za-z_]\w*[ \t]*=[ \t]*("[^"]*"|'[^']*'|[^\s"'].*)[ \t]*$/;
const NAMED_TIME = /^[ \t]*@(reboot|yearly|annually|monthly|weekly|daily|midnight|hourly)[ \t]+[^\s*-]/;
const JOB = /^[ \t]*((?:\S+[ \t]+){5})[^\s*-]/;
const RANGE = /^(?:\*|(\w+)-(\w+))(?:\/(\d+))?$/;

function isValidField(text: string, { from, to, names = '' }: (typeof FIELDS)[number]): boolean {
  function numberOf(word: string): number {
    const index = word === '' ? -1 : names.split(' ').indexOf(word.toLowerCase());
    return /^\d{1,2}$/.test(word) ? Number(word) : index < 0 ? NaN : from + index;
  }
  return text.split(',').every((part) => {
    const [, first = `${from}`, last = `${to}`, step = '1'] = RANGE.exec(part) ?? [part, part, part];
    const [low, high] = [numberOf(first), numberOf(last)];
    return from <= low && low <= high && high <= to && Number(step) >= 1 && Number(step) <= to;
  });
}

function isValidLine(line: string): boolean {
  if (line.length > MAX_LINE || /[\0\r]/.test(line)) return false;
  if ([BLANK_OR_COMMENT, VARIABLE, NAMED_TIME].some((form) => form.test(line))) return true;
  const times = JOB.exec(line)?.[1]?.split(/[ \t]+/);
  return times !== undefined && FIELDS.every((field, index) => isValidField(times[index] ?? '', field));
}

export function isValidCrontab(text: string): boolean {
  const lines = text.split('\n');
  return lines.pop() === '' && lines.length <= 1000 && lines.every(isValidLine);
}
