/** What the sandbox printed: records that end in NUL, each a tag, a space and a value. */

/** Values hold one character for each byte, since a file's name need not be UTF-8. */
export class Report {
  readonly records: [tag: string, value: string][];

  constructor(stdout: Buffer) {
    this.records = stdout
      .toString('latin1')
      .split('\0')
      .map((record) => {
        const [tag = '', value = ''] = fields(record, 2);
        return [tag, value];
      });
  }

  all(wanted: string): string[] {
    return this.records.flatMap(([tag, value]) => (tag === wanted ? [value] : []));
  }

  has(wanted: string): boolean {
    return this.records.some(([tag]) => tag === wanted);
  }

  /** The path on the server for each `./N/rest`, where N is the number of a mount. */
  pathResolver(): (numbered: string) => string | undefined {
    const mounts = new Map(this.all('mount').map((value) => fields(value, 2) as [string, string]));
    return (numbered) => {
      const [, number = '', rest = ''] = /^\.\/(\d+)(.*)$/s.exec(numbered) ?? [];
      const mount = mounts.get(number);
      return mount === '/' ? rest || mount : mount && mount + rest;
    };
  }
}

/** Splits at the first spaces. The last field keeps its own. */
export function fields(value: string, count: number): string[] {
  const parts = value.split(' ');
  return [...parts.slice(0, count - 1), parts.slice(count - 1).join(' ')];
}

export const decoded = (value: string) => Buffer.from(value, 'latin1').toString();
